"""Compaction on real files, with records and checksums that librdkafka writes and reads."""

from collections.abc import Iterator

import pytest
from harness import admin
from harness.admin import Resource
from harness.batches import CODECS, batches_in
from harness.cluster import Cluster
from harness.errors import Error
from harness.partition import Partition
from harness.process import output_of
from harness.sandbox import Sandbox
from harness.topic import create_partition
from harness.waiting import wait_for, wait_for_value

EAGER = {"cleanup.policy": "compact", "max.compaction.lag.ms": 50, "delete.retention.ms": 0}


def kcat(orders: Partition, *flags: str, stdin: str = "") -> str:
    """An empty value after the colon stands for a tombstone."""
    topic = orders.topic
    target = ["-b", topic.cluster.bootstrap, "-t", topic.name, "-K", ":", "-Z"]
    return output_of(["kcat", *target, *flags], stdin)


def put(orders: Partition, lines: list[str], codec: str = "none") -> None:
    kcat(orders, "-P", "-z", codec, stdin="".join(f"{line}\n" for line in lines))


def contents(orders: Partition) -> list[str]:
    return kcat(orders, "-C", "-e", "-X", "check.crcs=true", "-X", "fetch.wait.max.ms=10").split()


def await_records_on_disk(orders: Partition, count: int) -> None:
    cluster, replicas = orders.topic.cluster, orders.state().replicas

    def counts() -> list[int]:
        stored = (cluster[broker].stored_bytes(orders.topic.name) for broker in replicas)
        return [sum(batch.count for batch in batches_in(log)) for log in stored]

    wait_for_value("the records that each replica keeps", counts, [count] * len(replicas))


@pytest.fixture(scope="module")
def brokers() -> Iterator[Cluster]:
    settings = {"log.cleaner.backoff.ms": 3_600_000, "log.retention.check.interval.ms": 50}
    with Sandbox() as sandbox:
        cluster = Cluster(sandbox, settings=settings).start()
        # So these tests also show that a live change cuts short a rest that has begun.
        hurry = {"log.cleaner.backoff.ms": 20}
        assert (
            admin.try_alter(cluster, "", hurry, resource=Resource.BROKER).error_code == Error.NONE
        )
        yield cluster


@pytest.mark.parametrize("codec", CODECS)
def test_each_key_keeps_its_last_value_and_its_codec(brokers: Cluster, codec: str) -> None:
    orders = create_partition(brokers, 1, 2, 3, config=EAGER | {"compression.type": "producer"})
    put(orders, [*(f"k{n % 3}:{n:0100}" for n in range(300)), "k1:"], codec)

    await_records_on_disk(orders, 2)
    assert contents(orders) == [f"k0:{297:0100}", f"k2:{299:0100}"]
    assert orders.high_watermark() == 301
    assert codec in {b.codec for b in batches_in(brokers[1].stored_bytes(orders.topic.name))}


def test_with_both_policies_retention_takes_what_compaction_leaves(brokers: Cluster) -> None:
    orders = create_partition(brokers, 1, config=EAGER | {"cleanup.policy": "compact,delete"})
    only_compacted = create_partition(brokers, 1, config=EAGER)
    for partition in (only_compacted, orders):
        put(partition, ["a:1", "a:2"])
        await_records_on_disk(partition, 1)
        partition.topic.configure({"retention.ms": 1})

    wait_for_value("the log's start", orders.start_offset, 2)
    assert contents(only_compacted) == ["a:2"]


def test_no_key_changes_when_every_broker_is_killed_while_compacting(sandbox: Sandbox) -> None:
    # Little memory for keys and small segments make for many passes, each with many swaps.
    settings = {"log.cleaner.backoff.ms": 10, "log.cleaner.dedupe.buffer.size": 100_000}
    cluster = Cluster(sandbox, settings=settings).start()
    orders = create_partition(cluster, 1, 2, 3, config={"internal.segment.bytes": 20_000})
    lines = [f"k{n % 2000}:{n}" for n in range(20_000)]
    kcat(orders, "-P", "-X", "batch.size=2000", stdin="\n".join(lines))

    orders.topic.configure(EAGER)
    folder = cluster[1].segment_files(orders.topic.name)[0].parent
    wait_for("compaction to begin", lambda: list(folder.glob("*.compacted_*")))
    cluster.kill(1, 2, 3)
    cluster.start(1, 2, 3)
    orders.topic.await_full_isr()

    await_records_on_disk(orders, 2000)
    assert contents(orders) == lines[-2000:]
