"""Properties files are read as Java reads them, and as editors leave them."""

import pytest
from harness import admin
from harness.cluster import ONE_NODE, THREE_COMBINED, Cluster
from harness.node import Node
from harness.sandbox import Sandbox
from harness.topic import create_topic

# Each spelling sets the rack to "east 1".
SPELLINGS = {
    "colon": "broker.rack:east 1\n",
    "space": "broker.rack east 1\n",
    "padded": " \tbroker.rack \t=  east 1\n",
    "trailing-spaces": "broker.rack=east 1 \t \n",
    "continuation": "broker.rack=ea\\\n    st \\\n\t1\n",
    "escapes": "broker\\.rack=\\u0065ast\\ 1\n",
    "comments": "broker.rack=east 1\n# broker.rack=west\n  ! broker.rack=north\n",
    "comment-does-not-continue": "# ends in a backslash \\\nbroker.rack=east 1\n",
    "last-one-wins": "broker.rack=west\n\nbroker.rack=east 1\n",
    "no-final-line-break": "broker.rack=east 1",
}


def rack_of(cluster: Cluster) -> object:
    return admin.only(cluster.call("Metadata", topics=[]).brokers).rack


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_setting_may_be_spelled_in_many_ways(sandbox: Sandbox, spelling: str) -> None:
    cluster = Cluster(sandbox, ONE_NODE)
    file = cluster[1].properties_file
    file.write_text(file.read_text() + SPELLINGS[spelling])

    assert rack_of(cluster.start()) == "east 1"


def test_a_file_from_windows_has_a_byte_order_mark_and_crlf(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, ONE_NODE)
    file = cluster[1].properties_file
    text = "broker.rack=east \\\n  1\n" + file.read_text().replace("\n", "  \n")
    file.write_text(text, encoding="utf-8-sig", newline="\r\n")

    assert rack_of(cluster.start()) == "east 1"


def test_an_override_beats_the_file(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, ONE_NODE, {"broker.rack": "west"})
    cluster[1].command = [*cluster[1].command, "--override", "broker.rack=east=1"]

    assert rack_of(cluster.start()) == "east=1"


def test_a_misspelt_setting_draws_a_warning_with_the_nearest_name(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, ONE_NODE, {"num.partitons": 4}).start()

    (warning,) = [line for line in cluster[1].process.log().splitlines() if "num.partitons" in line]
    assert "num.partitions" in warning


def write_like_kafkas_sample(node: Node, controllers: list[Node]) -> None:
    """The settings of Kafka's shipped server.properties, on this test's ports and directory."""
    node.settings.clear()
    node.configure(
        {
            "process.roles": "broker,controller",
            "node.id": node.id,
            "controller.quorum.bootstrap.servers": ",".join(
                f"localhost:{controller.controller_port}" for controller in controllers
            ),
            "listeners": f"PLAINTEXT://:{node.port},CONTROLLER://:{node.controller_port}",
            "inter.broker.listener.name": "PLAINTEXT",
            "advertised.listeners": (
                f"PLAINTEXT://localhost:{node.port},CONTROLLER://localhost:{node.controller_port}"
            ),
            "controller.listener.names": "CONTROLLER",
            "listener.security.protocol.map": (
                "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL,"
                "SASL_PLAINTEXT:SASL_PLAINTEXT,SASL_SSL:SASL_SSL"
            ),
            "num.network.threads": 3,
            "num.io.threads": 8,
            "socket.send.buffer.bytes": 102400,
            "socket.receive.buffer.bytes": 102400,
            "socket.request.max.bytes": 104857600,
            "log.dirs": node.data_dir,
            "num.partitions": 1,
            "num.recovery.threads.per.data.dir": 2,
            "offsets.topic.replication.factor": 1,
            "share.coordinator.state.topic.replication.factor": 1,
            "share.coordinator.state.topic.min.isr": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "log.retention.hours": 168,
            "log.segment.bytes": 1073741824,
            "log.retention.check.interval.ms": 300000,
        }
    )


def test_kafkas_sample_settings_work_as_they_are(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, ONE_NODE)
    write_like_kafkas_sample(cluster[1], controllers=[cluster[1]])

    orders = create_topic(cluster.start(), replication_factor=1).partition(0)
    orders.write("hello")

    assert orders.read() == ["hello"]
    assert admin.only(cluster.call("Metadata", topics=[]).brokers).host == "localhost"
    (unused,) = [line for line in cluster[1].process.log().splitlines() if "num.io.threads" in line]
    assert "num.network.threads" in unused


def test_three_bootstrap_servers_without_ids_form_a_quorum(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, THREE_COMBINED)
    nodes = list(cluster.nodes.values())
    for node in nodes:
        write_like_kafkas_sample(node, controllers=nodes)
    orders = create_topic(cluster.start(), replication_factor=3)

    victim = cluster.active_controller().id
    cluster.kill(victim)

    orders.await_isr_without(victim)
    orders.partition(0).write("hello")
    assert orders.partition(0).read() == ["hello"]
