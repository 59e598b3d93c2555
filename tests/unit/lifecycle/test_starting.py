import socket

from hdev.docker.addresses import is_free
from hdev.lifecycle import starting


def test_ports_are_kept_while_free_and_never_taken_from_others():
    with socket.create_server(("127.0.0.1", 0)) as server:
        taken = server.getsockname()[1]
        chosen = starting.assign_ports(starting.usual_ports(1), {"hdfs": taken}, {9870, 8088}, is_free)
        assert set(chosen.values()).isdisjoint({taken, 9870, 8088})
    assert starting.assign_ports(starting.usual_ports(1), {"hdfs": taken}, (), is_free)["hdfs"] == taken


def test_a_fixed_port_is_not_given_to_another_name():
    chosen = starting.assign_ports(starting.usual_ports(2), {"rpc": 9870, "yarn": 9870}, (), lambda port: True)
    assert (chosen["rpc"], chosen["hdfs"], chosen["yarn"], len(set(chosen.values()))) == (9870, 9871, 8088, 10)
