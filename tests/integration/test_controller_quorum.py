"""The cluster's metadata outlives any minority of its controllers."""

import pytest
from harness import admin
from harness.batches import batch_of
from harness.cluster import THREE_COMBINED, THREE_CONTROLLERS, Cluster, Layout
from harness.errors import Error
from harness.sandbox import Sandbox
from harness.stream import Stream
from harness.topic import create_partition, create_topic
from harness.waiting import wait_for, wait_for_value


def kill_active_controller(cluster: Cluster) -> int:
    active = cluster.active_controller()
    cluster.kill(active.id)
    cluster.active_controller(after_epoch=active.last_controller_epoch())
    return active.id


def test_five_voters_survive_the_loss_of_two_active_controllers(sandbox: Sandbox) -> None:
    everyone = (1, 2, 3, 4, 5)
    cluster = Cluster(sandbox, Layout(brokers=everyone, controllers=everyone)).start()
    orders = create_topic(cluster, partitions=5, replication_factor=5)
    stream = Stream(orders)
    stream.await_progress()

    dead = [kill_active_controller(cluster), kill_active_controller(cluster)]
    orders.await_isr_without(*dead)
    stream.await_progress()
    created_meanwhile = create_topic(cluster, partitions=1, replication_factor=5)
    cluster.start(*dead)

    created_meanwhile.await_full_isr()
    stream.finish_and_audit()
    orders.await_identical_replicas()


def test_a_new_controller_replaces_a_leader_that_dies_after_the_old_one(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, THREE_CONTROLLERS).start()
    orders = create_partition(cluster, 1, 2, 3)
    orders.write("before")

    kill_active_controller(cluster)
    cluster.kill(1)

    orders.await_state(leader=2, isr={2, 3})
    orders.write("after")
    assert orders.read() == ["before", "after"]


def test_writes_go_on_while_the_only_controller_is_down(cluster: Cluster) -> None:
    orders = create_partition(cluster, 1, 2, 3)
    orders.write("before")

    cluster.kill(100)
    orders.write("without a controller")
    cluster.start(100)

    orders.topic.configure({"retention.ms": 86_400_000})
    assert orders.read() == ["before", "without a controller"]


@pytest.mark.parametrize("fate", ["dead", "frozen"])
def test_without_a_quorum_only_partitions_short_of_replicas_refuse_writes(
    sandbox: Sandbox, fate: str
) -> None:
    # Neither the lag time nor the write's own timeout can be what ends the wait.
    settings = {"replica.lag.time.max.ms": 600_000, "leader.handover.timeout.ms": 1000}
    cluster = Cluster(sandbox, Layout(brokers=(1, 2, 3, 4), controllers=(100,)), settings).start()
    short = create_partition(cluster, 1, 2, 3)
    healthy = create_partition(cluster, 1, 4, config={"min.insync.replicas": 2})
    short.write("committed")
    cluster.kill(100)

    for follower in (2, 3):
        if fate == "dead":
            cluster.kill(follower)
        else:
            cluster[follower].freeze()

    # This one may be appended before the leader has noticed anything.
    first = short.produce(batch_of("doubtful"), timeout_ms=600_000)
    assert first.error_code in (Error.NOT_ENOUGH_REPLICAS, Error.NOT_ENOUGH_REPLICAS_AFTER_APPEND)
    second = short.produce(batch_of("refused"), timeout_ms=600_000)
    assert second.error_code == Error.NOT_ENOUGH_REPLICAS
    assert "refused" not in short.stored_on(1)
    assert short.read() == ["committed"]
    healthy.write("unaffected")
    assert healthy.read() == ["unaffected"]


def test_the_last_of_three_combined_nodes_refuses_writes_and_serves_reads(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, THREE_COMBINED).start()
    orders = create_partition(cluster, 1, 2, 3, config={"min.insync.replicas": 2})
    orders.write("committed")

    # With no quorum the ISR cannot shrink, so the leader has to notice by itself.
    cluster.kill(2, 3)
    wait_for_value(
        "the answer to an acks=all write",
        lambda: orders.produce(batch_of("doubtful"), timeout_ms=200).error_code,
        Error.NOT_ENOUGH_REPLICAS,
    )
    assert orders.read() == ["committed"]

    cluster.start(2, 3)
    orders.topic.await_full_isr()
    orders.write("after the outage")
    assert orders.read()[-1] == "after the outage"


@pytest.mark.slow
def test_a_node_catches_up_with_thousands_of_changes_that_it_missed(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, THREE_COMBINED).start()
    orders = create_partition(cluster, 1, 2, 3)
    orders.write("kept")
    cluster.kill(3)
    orders.await_state(isr={1, 2})

    # Enough changes for the others to take a snapshot and drop the start of their log.
    last = 1_000_000_000 + 4000
    for retention in range(1_000_000_000, last + 1):
        outcome = admin.try_alter(cluster, orders.topic.name, {"retention.ms": retention})
        assert outcome.error_code == Error.NONE, outcome
    cluster.start(3)
    orders.topic.await_setting("retention.ms", str(last), admin.Source.TOPIC)

    cluster.kill(1, 2, 3)
    cluster.start()
    orders.topic.await_setting("retention.ms", str(last), admin.Source.TOPIC)
    orders.topic.await_full_isr()
    assert wait_for("the record to be visible", orders.read) == ["kept"]
