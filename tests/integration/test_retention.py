"""Old segments are deleted, by every replica for itself."""

import pytest
from harness.batches import batch_of, now_ms
from harness.cluster import ONE_NODE, Cluster
from harness.errors import Error
from harness.partition import Partition
from harness.sandbox import Sandbox
from harness.topic import create_partition
from harness.waiting import assert_stays, wait_for, wait_for_value

HOUR_MS = 3_600_000
CHECK_OFTEN = {"log.retention.check.interval.ms": 100}
SMALL_SEGMENTS = {"segment.bytes": 1 << 20}
RECORD = "x" * 100_000  # Ten fit in a segment.


@pytest.fixture
def cluster(sandbox: Sandbox) -> Cluster:
    return Cluster(sandbox, settings=CHECK_OFTEN).start()


@pytest.fixture
def one_node(sandbox: Sandbox) -> Cluster:
    return Cluster(sandbox, ONE_NODE, CHECK_OFTEN).start()


def fill(partition: Partition, records: int, age_ms: int = 0, acks: int = -1) -> None:
    for _ in range(records):
        batch = batch_of(RECORD, timestamps=[now_ms() - age_ms])
        assert partition.produce(batch, acks=acks).error_code == Error.NONE


def test_segments_whose_records_have_all_expired_go(one_node: Cluster) -> None:
    orders = create_partition(one_node, 1, config=SMALL_SEGMENTS)
    fill(orders, 25, age_ms=2 * HOUR_MS)
    fill(orders, 10)

    orders.topic.configure({"retention.ms": HOUR_MS})

    wait_for_value("the log start", orders.start_offset, 20)
    assert orders.fetch(19).error_code == Error.OFFSET_OUT_OF_RANGE
    assert orders.fetch(20).log_start_offset == 20
    assert len(orders.read()) == 15


def test_a_log_that_expires_entirely_keeps_its_offsets_across_a_crash(one_node: Cluster) -> None:
    orders = create_partition(one_node, 1)
    fill(orders, 3, age_ms=2 * HOUR_MS)
    orders.topic.configure({"retention.ms": HOUR_MS})
    wait_for_value("the log start", orders.start_offset, 3)
    wait_for_value("the stored records", lambda: orders.stored_on(1), [])

    one_node.kill(1)
    one_node.start()
    orders.await_state(leader=1)

    assert orders.produce(batch_of("fresh")).base_offset == 3
    assert orders.read() == ["fresh"]


def test_the_oldest_segments_go_while_the_rest_still_fill_the_size_limit(one_node: Cluster) -> None:
    orders = create_partition(one_node, 1, config={**SMALL_SEGMENTS, "retention.bytes": 2_000_000})

    fill(orders, 55)

    wait_for_value("the log start", orders.start_offset, 30)
    wait_for_value(
        "the segment files",
        lambda: [int(file.stem) for file in one_node[1].segment_files(orders.topic.name)],
        [30, 40, 50],
    )


def test_followers_delete_their_segments_too(cluster: Cluster) -> None:
    orders = create_partition(
        cluster, 1, 2, 3, config={**SMALL_SEGMENTS, "retention.bytes": 1_000_000}
    )

    fill(orders, 55)

    wait_for(
        "every replica to shrink",
        lambda: [len(orders.stored_on(broker)) for broker in (1, 2, 3)],
        lambda counts: all(10 <= count <= 20 for count in counts),
    )


def test_a_follower_that_fell_behind_the_log_start_begins_again_there(cluster: Cluster) -> None:
    orders = create_partition(
        cluster, 1, 2, 3, config={**SMALL_SEGMENTS, "retention.bytes": 1_000_000}
    )
    fill(orders, 2)
    cluster.kill(3)
    fill(orders, 43)
    wait_for_value("the log start", orders.start_offset, 30)

    cluster.start(3)

    orders.await_state(leader=1, isr={1, 2, 3})
    wait_for_value("broker 3's record count", lambda: len(orders.stored_on(3)), 15)
    assert int(cluster[3].segment_files(orders.topic.name)[0].stem) == 30


def test_nothing_above_the_high_watermark_is_deleted(cluster: Cluster) -> None:
    config = {**SMALL_SEGMENTS, "retention.bytes": 1, "min.insync.replicas": 2}
    orders = create_partition(cluster, 1, 2, config=config)
    cluster.kill(2)
    orders.await_state(leader=1, isr={1})

    fill(orders, 25, acks=1)

    assert_stays("the log start", orders.start_offset, 0)
    cluster.start(2)
    wait_for_value("the log start", orders.start_offset, 20)
