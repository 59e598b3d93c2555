"""Kills containers and hdev itself while Hive starts or makes tables, then checks every table."""

import signal
import time

from scripts.drill.crashes import VICTIMS, Crashes
from scripts.drill.ground import Broken, Ground

_WINDOW_SECONDS = 12.0
_TABLES_IN_A_SCRIPT = 8


class Tables:
    def __init__(self, ground: Ground, crashes: Crashes) -> None:
        self.ground, self.chance, self.crashes = ground, ground.chance, crashes
        self.finished: set[str] = set()

    def fault(self, number: int) -> str:
        victim, delay = self.chance.choice(VICTIMS), self.chance.uniform(0.3, _WINDOW_SECONDS)
        names = [f"t{number}_{count}" for count in range(_TABLES_IN_A_SCRIPT)]
        # A printed name shows that Hive had finished that table.
        script = "".join(f"CREATE TABLE {name} AS SELECT '{name}' AS name; SELECT '{name}';" for name in names)
        process = self.ground.start("sql", script)
        time.sleep(delay)
        self.crashes.strike(process, victim, self.chance.random())
        printed, complaint = process.communicate(timeout=300)
        story = f"sql: killed {victim} after {delay:.1f} s; hdev gave {process.returncode}"
        if process.returncode not in (0, 3, -signal.SIGKILL):
            raise Broken(f"{story}, where a broken cluster is 3:\n{complaint}")
        self.finished.update(printed.split())
        self.ground.must("up")
        self.verify()
        return story

    def forget(self) -> None:
        self.finished.clear()

    def verify(self) -> None:
        listed = self.ground.must("sql", "SHOW TABLES").split()
        if lost := self.finished.difference(listed):
            raise Broken(f"the tables {sorted(lost)} are gone")
        for name in sorted(self.finished)[-2 * _TABLES_IN_A_SCRIPT :]:
            if (rows := self.ground.cluster.sql(f"SELECT * FROM {name}")) != [(name,)]:
                raise Broken(f"the table {name} holds {rows}")
