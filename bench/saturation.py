"""A cluster that is given more than it can take must not mistake that for a failure."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from io import BytesIO

from harness import varint
from harness.batches import StoredBatch, batches_in
from harness.errors import Error
from harness.partition import Partition
from harness.topic import await_topic

from .compacted_load import CompactedLoad
from .contenders import PACELINE, running
from .generator import RECORD_BYTES, create_topic
from .session import Session

_SECONDS = 600
_RECORDS_PER_BURST = 300_000

# Ten minutes of writes would fill the disk, so retention takes all but the latest.
_BOUNDED = "segment.bytes=67108864,retention.bytes=67108864"
_RETENTION_CHECKS = {"log.retention.check.interval.ms": 30_000}

# What src/node/log_changes.cpp says of a partition's leader, of its lists, and of a broker.
_CHANGE = re.compile(r"leader \w+ -> |\] -> \[|broker \d+ (is|registered) ")
_PROBE_STAMP = -1  # As in bench/load/values.go.


def _first_stamp(batch: StoredBatch) -> int:
    """A record ends with its value and one byte that says it has no headers."""
    source = BytesIO(batch.records)
    value = source.read(varint.read_signed(source))[-RECORD_BYTES - 1 : -1]
    return int.from_bytes(value[:8], "big", signed=True)


def _read_back_retained(partition: Partition) -> int:
    """Returns the end. The producer's checksum covers a batch's bytes, and a stamp its place."""
    leader, offset, end = partition.leader(), partition.start_offset(), partition.high_watermark()
    name = f"{partition.topic.name}-{partition.index}"
    assert offset < end, f"{name} has retained nothing"
    while offset < end:
        fetched = partition.fetch(offset, via=leader, max_bytes=16 << 20, max_wait_ms=10_000)
        if fetched.error_code == Error.OFFSET_OUT_OF_RANGE:  # Retention is still at work.
            start = partition.start_offset()
            assert offset < start < end, f"{name} has lost offset {offset}"
            offset = start
            continue
        assert fetched.error_code == Error.NONE, fetched
        batches = [*batches_in(fetched.records or b"")]
        assert batches, f"{name} has nothing at offset {offset}, and should end at {end}"
        for batch in batches:
            is_in_place = batch.base_offset == offset and _first_stamp(batch) in (
                offset,
                _PROBE_STAMP,
            )
            assert is_in_place, f"{name} has a wrong batch at offset {offset}"
            offset += batch.count
    return end


def saturation(session: Session) -> None:
    """Three producers overlap, so that two are writing while one prepares."""
    session.stop_contenders()
    with running(PACELINE, more=_RETENTION_CHECKS) as contender:
        cluster = contender.cluster
        shapes = [(6, 1_000_000), (6, 16_384), (30, 1_000_000)]
        topics = [create_topic(contender, count, _BOUNDED)[0] for count, _ in shapes]
        watched = [await_topic(cluster, topic.name) for topic in topics]
        compacted = CompactedLoad(cluster)
        every_topic = [*watched, compacted.topic]
        before = [topic.await_full_isr() for topic in every_topic]
        logged = {node: len(node.log_of_all_lives()) for node in cluster.nodes.values()}
        start = time.monotonic()

        def flood(index: int) -> None:
            while time.monotonic() < start + _SECONDS:
                with ExitStack() as stack:
                    job = topics[index].job(
                        stack, "write", records=_RECORDS_PER_BURST, batch=shapes[index][1]
                    )
                    job.start()
                    job.finish()

        with ThreadPoolExecutor() as pool:
            trickle = pool.submit(compacted.write_until, start + _SECONDS)
            [*pool.map(flood, range(len(topics)))]
            trickle.result()
        seconds = time.monotonic() - start

        states = [topic.states() for topic in every_topic]
        lines = [
            line for n, at in logged.items() for line in n.log_of_all_lives()[at:].splitlines()
        ]
        changes = [line for line in lines if _CHANGE.search(line)]
        print(*(line for line in lines if "has stalled" in line), *changes, sep="\n")

        load, written = "Saturated for ten minutes", sum(t.records for t in topics) * RECORD_BYTES
        session.results.add(PACELINE, load, "MB/s", written / 1e6 / seconds)
        session.results.add(PACELINE, load, "changes of leader, ISR or health", len(changes))
        assert not changes and states == before, f"a false failover: from {before} to {states}"

        compacted.read_back()
        for loaded, topic in zip(topics, watched, strict=True):
            held = sum(map(_read_back_retained, topic.partitions()))
            # Creating a topic writes once to each partition, and so does preparing a burst.
            probes = loaded.partitions * (1 + loaded.records // _RECORDS_PER_BURST)
            sent = loaded.records + probes
            assert held == sent, f"the offsets of {topic.name} count {held} records of {sent}"
