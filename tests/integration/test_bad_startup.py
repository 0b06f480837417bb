"""A node that cannot start says why in one line, and exits with status 1."""

import re
import socket

import pytest
from harness.cluster import ONE_NODE, Cluster, Layout
from harness.node import Node
from harness.operating import complaint_of
from harness.ports import HOST
from harness.sandbox import Sandbox
from harness.topic import create_partition

ONE_BROKER = Layout(brokers=(1,), controllers=(100,))


@pytest.fixture
def node(sandbox: Sandbox) -> Node:
    return Cluster(sandbox, ONE_NODE)[1]


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("node.id", "-5"),
        ("num.partitions", "many"),
        ("num.partitions", "99999999999999999999"),
        ("num.shards", "lots"),
        ("min.insync.replicas", "0"),
        ("unclean.leader.election.enable", "maybe"),
        ("process.roles", "chef"),
        ("listeners", "nonsense"),
        ("listeners", f"PLAINTEXT://{HOST}:70000"),
        ("controller.quorum.voters", "1@"),
    ],
)
def test_a_bad_value_names_its_setting(node: Node, setting: str, value: str) -> None:
    node.configure({setting: value})
    assert setting in complaint_of(node)


def test_an_override_without_a_value(node: Node) -> None:
    node.command = [*node.command, "--override", "num.partitions"]
    assert "num.partitions" in complaint_of(node)


def test_a_missing_properties_file(node: Node) -> None:
    node.properties_file.unlink()
    assert str(node.properties_file) in complaint_of(node)


@pytest.mark.parametrize("listener", ["broker", "controller"])
def test_a_busy_port(node: Node, listener: str) -> None:
    port = node.port if listener == "broker" else node.controller_port
    with socket.create_server((HOST, port)):
        assert str(port) in complaint_of(node)


def test_a_data_directory_that_is_a_file(node: Node) -> None:
    node.data_dir.touch()
    assert str(node.data_dir) in complaint_of(node)


def test_a_data_directory_in_use(sandbox: Sandbox, node: Node) -> None:
    owner = Cluster(sandbox, ONE_NODE).start()
    node.configure({"log.dirs": owner[1].data_dir})

    complaint = complaint_of(node)

    assert str(owner[1].data_dir) in complaint
    assert re.search("lock|in use", complaint)
    create_partition(owner, 1).write("the owner is unharmed")


def test_the_data_directory_of_another_node(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, Layout(brokers=(41, 42), controllers=(100,))).start(100, 41)
    cluster.terminate(41)
    cluster[42].configure({"log.dirs": cluster[41].data_dir})

    assert {"41", "42"} <= set(re.findall(r"\d+", complaint_of(cluster[42])))


def test_the_data_directory_of_another_cluster(sandbox: Sandbox) -> None:
    home = Cluster(sandbox, ONE_BROKER).start()
    orders = create_partition(home, 1)
    orders.write("precious")
    home.terminate(1)
    foreign = Cluster(sandbox, ONE_BROKER).start(100)
    foreign[1].configure({"log.dirs": home[1].data_dir})

    assert "cluster" in complaint_of(foreign[1])

    home.start(1)
    orders.await_state(leader=1)
    assert orders.read() == ["precious"]
