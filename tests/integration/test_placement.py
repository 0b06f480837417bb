"""Where the controller puts replicas and leaders."""

from collections import Counter

from harness import admin
from harness.cluster import Cluster, Layout
from harness.errors import Error
from harness.sandbox import Sandbox
from harness.topic import create_topic


def test_two_replicas_spread_evenly_over_three_brokers(shared_cluster: Cluster) -> None:
    orders = create_topic(shared_cluster, partitions=6, replication_factor=2)

    states = orders.states()

    assert all(len(set(state.replicas)) == 2 for state in states)
    assert Counter(state.leader for state in states) == {1: 2, 2: 2, 3: 2}
    assert Counter(broker for state in states for broker in state.replicas) == {1: 4, 2: 4, 3: 4}
    for partition in orders.partitions():
        partition.write("here")
        holders = {broker for broker in (1, 2, 3) if partition.stored_on(broker)}
        assert holders == set(partition.state().replicas)


def test_no_two_replicas_share_a_rack(sandbox: Sandbox) -> None:
    racks = {1: "east", 2: "east", 3: "west", 4: "west"}
    cluster = Cluster(sandbox, Layout(brokers=tuple(racks), controllers=(1,)))
    for broker, rack in racks.items():
        cluster[broker].configure({"broker.rack": rack})

    states = create_topic(cluster.start(), partitions=8, replication_factor=2).states()

    assert all({racks[broker] for broker in state.replicas} == {"east", "west"} for state in states)
    assert Counter(broker for state in states for broker in state.replicas) == dict.fromkeys(
        racks, 4
    )
    assert {state.leader for state in states} == set(racks)


def test_more_replicas_than_brokers_are_refused(shared_cluster: Cluster) -> None:
    refused = admin.try_create(shared_cluster, "too-wide", partitions=1, replication_factor=4)

    assert refused.error_code == Error.INVALID_REPLICATION_FACTOR
    assert "4" in refused.error_message
    assert "3" in refused.error_message


def test_a_dead_broker_gets_replicas_but_leads_none(cluster: Cluster) -> None:
    witness = create_topic(cluster, partitions=1, replication_factor=3)
    cluster.kill(2)
    witness.await_isr_without(2)

    orders = create_topic(cluster, partitions=6, replication_factor=3)

    assert all(2 in state.replicas[1:] for state in orders.states())
    orders.partition(0).write("while broker 2 was away")
    cluster.start(2)
    orders.await_identical_replicas()
