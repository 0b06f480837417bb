"""A full disk refuses records, and everything that could make room goes on."""

import pytest
from harness import admin
from harness.batches import batch_of
from harness.cluster import ONE_NODE, Cluster
from harness.errors import Error
from harness.partition import Partition
from harness.sandbox import Sandbox
from harness.small_disk import SmallDisk
from harness.stream import Stream
from harness.topic import create_partition
from harness.waiting import wait_for, wait_for_value

MIB = 1 << 20
SIZE = 80 * MIB
RESERVE = SIZE // 20


def answer_to_a_write(partition: Partition) -> int:
    return int(partition.produce(batch_of("probe")).error_code)


def await_answer(partition: Partition, expected: Error) -> None:
    wait_for_value("the answer to a write", lambda: answer_to_a_write(partition), expected)


@pytest.mark.parametrize(
    ("setting", "reserve"), [(256 * MIB, RESERVE), (2 * MIB, 2 * MIB)], ids=["twentieth", "setting"]
)
def test_records_are_refused_below_the_reserve_until_there_is_room(
    sandbox: Sandbox, setting: int, reserve: int
) -> None:
    cluster = Cluster(sandbox, ONE_NODE, {"log.dir.reserved.bytes": setting})
    disk = SmallDisk(sandbox, cluster[1], SIZE)
    orders = create_partition(cluster.start(), 1)
    orders.write("before")

    disk.leave_free(reserve - MIB // 2)
    await_answer(orders, Error.KAFKA_STORAGE_ERROR)
    stored = orders.stored_on(1)
    assert orders.produce(batch_of("refused"), acks=1).error_code == Error.KAFKA_STORAGE_ERROR
    assert orders.read() == orders.stored_on(1) == stored

    # It takes a quarter more than the reserve to resume, so that the state does not flap.
    disk.leave_free(reserve * 3 // 2)
    await_answer(orders, Error.NONE)
    assert orders.read() == [*stored, "probe"]


@pytest.mark.parametrize("remedy", ["retention", "deletion"])
def test_a_disk_that_records_filled_is_emptied_without_a_restart(
    sandbox: Sandbox, remedy: str
) -> None:
    cluster = Cluster(sandbox, ONE_NODE, {"log.retention.check.interval.ms": 100})
    disk = SmallDisk(sandbox, cluster[1], SIZE)
    orders = create_partition(cluster.start(), 1)
    orders.write("before")
    bulk = create_partition(cluster, 1, config={"segment.bytes": MIB})
    disk.leave_free(RESERVE + 8 * MIB)
    large = batch_of("x" * 200_000)
    while (error := bulk.produce(large).error_code) == Error.NONE:
        pass
    assert error == Error.KAFKA_STORAGE_ERROR
    assert disk.free_bytes() > RESERVE // 2, "records have eaten the reserve"
    assert orders.read() == ["before"]

    if remedy == "retention":
        bulk.topic.configure({"retention.bytes": MIB})
    else:
        assert admin.try_delete(cluster, bulk.topic.name).error_code == Error.NONE

    wait_for("room on the disk", disk.free_bytes, lambda free: free > RESERVE + 4 * MIB)
    await_answer(orders, Error.NONE)


@pytest.mark.parametrize("stop", [Cluster.terminate, Cluster.kill])
def test_a_node_starts_on_a_disk_with_nothing_free(sandbox: Sandbox, stop) -> None:
    cluster = Cluster(sandbox, ONE_NODE)
    disk = SmallDisk(sandbox, cluster[1], SIZE)
    orders = create_partition(cluster.start(), 1)
    orders.write("before")
    stop(cluster, 1)
    disk.leave_free(0)

    cluster.start()
    orders.await_state(leader=1)

    assert orders.read() == ["before"]
    assert answer_to_a_write(orders) == Error.KAFKA_STORAGE_ERROR
    disk.make_room()
    await_answer(orders, Error.NONE)


def test_a_leader_with_a_full_disk_hands_over(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, settings={"replica.lag.time.max.ms": 2000})
    disk = SmallDisk(sandbox, cluster[1], SIZE)
    orders = create_partition(cluster.start(), 1, 2, 3)
    stream = Stream(orders.topic)
    stream.await_progress()

    disk.leave_free(RESERVE // 2)

    orders.await_state(leader=2, isr={2, 3})
    stream.await_progress()
    disk.make_room()
    orders.topic.await_full_isr()
    stream.finish_and_audit()
    orders.topic.await_identical_replicas()
