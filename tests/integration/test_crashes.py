"""Nodes die under a flow of idempotent acks=all writes, and nothing acknowledged is harmed."""

import os

import pytest
from harness.batches import batch_of
from harness.clients import FRANZ_GO, JAVA, LIBRDKAFKA, Client
from harness.cluster import ONE_NODE, SEPARATE_CONTROLLER, THREE_COMBINED, Cluster, Layout
from harness.partition import NO_LEADER
from harness.sandbox import Sandbox
from harness.stream import Stream
from harness.topic import create_partition, create_topic
from harness.waiting import wait_for_value

MIN_ISR_2 = {"min.insync.replicas": 2}


@pytest.mark.parametrize(
    ("layout", "shards", "client"),
    [
        pytest.param(SEPARATE_CONTROLLER, 1, LIBRDKAFKA, id="separate-1-shard-librdkafka"),
        pytest.param(SEPARATE_CONTROLLER, 3, FRANZ_GO, id="separate-3-shards-franz-go"),
        pytest.param(THREE_COMBINED, 1, FRANZ_GO, id="combined-1-shard-franz-go"),
        pytest.param(THREE_COMBINED, 3, LIBRDKAFKA, id="combined-3-shards-librdkafka"),
        pytest.param(SEPARATE_CONTROLLER, 2, JAVA, id="separate-java", marks=pytest.mark.slow),
        pytest.param(THREE_COMBINED, 2, JAVA, id="combined-java", marks=pytest.mark.slow),
    ],
)
def test_each_broker_is_killed_in_turn(
    sandbox: Sandbox, layout: Layout, shards: int, client: Client
) -> None:
    cluster = Cluster(sandbox, layout, shards=shards).start()
    orders = create_topic(cluster, partitions=6, replication_factor=3, config=MIN_ISR_2)
    stream, consumer = Stream(orders, client), client.follow(orders)
    stream.await_progress()

    # Where a broker is also the active controller, it goes first.
    active = cluster.active_controller().id
    for victim in sorted(layout.brokers, key=lambda broker: broker != active):
        cluster.kill(victim)
        orders.await_isr_without(victim)
        stream.await_progress()
        cluster.start(victim)
        orders.await_full_isr()

    stream.await_progress()
    written = stream.finish_and_audit()
    assert consumer.finish_after(sum(map(len, written))) == written
    orders.await_identical_replicas()


@pytest.mark.parametrize("shards", [1, 3])
@pytest.mark.parametrize(
    "layout", [SEPARATE_CONTROLLER, THREE_COMBINED, ONE_NODE], ids=["separate", "combined", "alone"]
)
def test_every_node_is_killed_at_once(sandbox: Sandbox, layout: Layout, shards: int) -> None:
    cluster = Cluster(sandbox, layout, shards=shards).start()
    orders = create_topic(
        cluster, partitions=4, replication_factor=len(layout.brokers), config=MIN_ISR_2
    )
    stream = Stream(orders)
    stream.await_progress()

    cluster.kill(*cluster.nodes)
    cluster.start()

    stream.await_progress()
    stream.finish_and_audit()
    orders.await_identical_replicas()


def test_the_best_log_leads_when_every_replica_stopped_uncleanly(cluster: Cluster) -> None:
    orders = create_partition(cluster, 1, 2, 3, config=MIN_ISR_2)
    orders.write("first")
    size_after_first = len(cluster[1].stored_bytes(orders.topic.name))
    orders.write("second")
    for victim, survivors in [(3, {1, 2}), (2, {1})]:
        cluster.kill(victim)
        orders.await_state(leader=1, isr=survivors)
    cluster.kill(1)
    # The last leader also lost power, and with it a record that had not reached its disk.
    os.truncate(cluster[1].segment_files(orders.topic.name)[-1], size_after_first)

    cluster.start(1)
    orders.await_state(leader=NO_LEADER)
    cluster.start(2, 3)

    orders.topic.await_identical_replicas()
    wait_for_value("the visible records", orders.read, ["first", "second"])


def test_a_torn_last_batch_is_cut_off_at_restart(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, ONE_NODE).start()
    orders = create_partition(cluster, 1)
    orders.write("whole")
    whole_log = cluster[1].stored_bytes(orders.topic.name)
    cluster.kill(1)
    torn = (1).to_bytes(8) + batch_of("never finished")[8:-5]
    cluster[1].segment_files(orders.topic.name)[-1].write_bytes(whole_log + torn)

    cluster.start()
    orders.await_state(leader=1)

    assert cluster[1].stored_bytes(orders.topic.name) == whole_log
    orders.write("next")
    assert orders.read() == ["whole", "next"]


def test_a_deposed_leader_drops_the_records_that_only_it_had(cluster: Cluster) -> None:
    orders = create_partition(cluster, 1, 2, 3, config=MIN_ISR_2)
    orders.write("committed")
    cluster.terminate(3)
    orders.await_state(leader=1, isr={1, 2})
    cluster.terminate(2)
    orders.await_state(leader=1, isr={1})
    orders.write("on broker 1 alone", acks=1)
    cluster.kill(1)

    # Broker 2 left an ISR that then fell below its minimum, so it holds all that was committed.
    cluster.start(2, 3)
    orders.await_state(leader=2, isr={2, 3})
    orders.write("after the failover")
    cluster.start(1)

    orders.topic.await_identical_replicas()
    assert orders.stored_on(1) == orders.read() == ["committed", "after the failover"]


def test_a_frozen_leader_is_replaced_and_follows_once_it_wakes(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox).start()
    orders = create_partition(cluster, 1, 2, 3, config=MIN_ISR_2)
    stream = Stream(orders.topic)
    stream.await_progress()

    cluster[1].freeze()
    orders.await_state(leader=2, isr={2, 3})
    cluster[1].thaw()

    orders.topic.await_full_isr()
    stream.await_progress()
    stream.finish_and_audit()
    orders.topic.await_identical_replicas()


def test_a_broker_restarts_with_another_number_of_shards(cluster: Cluster) -> None:
    orders = create_topic(cluster, partitions=7, replication_factor=3, config=MIN_ISR_2)
    stream = Stream(orders)
    stream.await_progress()

    for broker, shards in [(1, 1), (2, 4)]:
        cluster.kill(broker)
        cluster[broker].configure({"num.shards": shards})
        cluster.start(broker)
        orders.await_full_isr()

    stream.await_progress()
    stream.finish_and_audit()
    orders.await_identical_replicas()
