"""Starts one combined node of each kind, with the same settings."""

from harness.admin import only
from harness.clients import JVM
from harness.cluster import ONE_NODE, Cluster
from harness.errors import Error
from harness.kafka import turn_into_kafka
from harness.node import Node, Settings
from harness.sandbox import Sandbox
from harness.transactions import coordinator_of
from harness.waiting import wait_for

from .barrier import create_barrier_topic

_BOTH: Settings = {
    "broker.rack": "rack-1",
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 100,
    "group.max.size": 3,
    "group.consumer.max.size": 3,
    "offsets.topic.num.partitions": 3,
    "transaction.state.log.num.partitions": 3,
    # The sequences' records are dated, and must not expire under them.
    "log.retention.ms": -1,
}

_KAFKA_ONLY: Settings = {
    "offsets.topic.replication.factor": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 100,
    "log.cleaner.dedupe.buffer.size": 2 << 20,
    "controller.quorum.append.linger.ms": 0,
    # A starved JVM must not fence itself.
    "broker.session.timeout.ms": 120_000,
    # Otherwise which heartbeat brings a new assignment is a matter of timing.
    "group.consumer.assignment.interval.ms": 0,
    "group.consumer.assignor.offload.enable": "false",
}

_A_KEY_OF_EACH_INTERNAL_PARTITION = ["a", "b", "c"]


def start_paceline(sandbox: Sandbox) -> Node:
    return _prepared(Cluster(sandbox, ONE_NODE, _BOTH).start())


def start_kafka(sandbox: Sandbox) -> Node:
    cluster = Cluster(sandbox, ONE_NODE, {**_BOTH, **_KAFKA_ONLY}, shards=None)
    turn_into_kafka(cluster[1], [*JVM, "-Xmx384m"])
    return _prepared(cluster.start())


def _prepared(cluster: Cluster) -> Node:
    """Gets past the retriable errors with which a new broker answers for a while."""
    node = cluster[1]
    create_barrier_topic(node)
    wait_for(
        "a producer id",
        lambda: node.call("InitProducerId", transactional_id=None),
        lambda reply: reply.error_code == Error.NONE,
    )
    for key in _A_KEY_OF_EACH_INTERNAL_PARTITION:
        _await_coordinator(node, key)
        coordinator_of(cluster, key)
    return node


def _await_coordinator(node: Node, group: str) -> None:
    wait_for(
        f"the coordinator of {group}",
        lambda: [
            only(node.call("FindCoordinator", coordinator_keys=[group]).coordinators),
            only(node.call("OffsetFetch", groups=[{"group_id": group}]).groups),
        ],
        lambda answers: all(answer.error_code == Error.NONE for answer in answers),
    )
