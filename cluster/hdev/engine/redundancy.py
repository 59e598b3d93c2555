"""How many of HDFS's blocks lack copies, in a cluster of several datanodes."""

from hdev.engine.daemons import Daemons
from hdev.engine.inventory import Blocks, Inventory


def look(found: Inventory) -> Blocks | None:
    """None with one datanode, and where the namenode cannot be asked."""
    layout = found.live_layout
    if not layout or layout.datanodes == 1 or found.lacking({"gateway", "namenode"}):
        return None
    daemons = Daemons(layout)
    if not (state := daemons.bean("hdfs", "Hadoop:service=NameNode,name=FSNamesystem")):
        return None
    # The namenode counts a dead node's copies until it has noticed.
    down = {service.name for service in found.not_running({"datanode"})}
    unnoticed = sum(node["numBlocks"] for name, node in daemons.live_datanodes().items() if name in down)
    known = state["LowRedundancyBlocks"] + state["PendingReconstructionBlocks"]
    return Blocks(min(state["BlocksTotal"], max(known, unnoticed)), state["MissingBlocks"])
