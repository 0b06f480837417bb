"""A topic that compaction has left full of gaps, of every shape that a reader must step over."""

import itertools

from . import varint
from .batches import batches_in, wrap_records
from .cluster import Cluster
from .errors import Error
from .topic import Topic, create_partition
from .waiting import wait_for, wait_for_value

_SEGMENT_BYTES = 2048
_OVERWRITTEN_RUN = [["hot"] * 20] * 15  # Longer than a segment.
_KEYS_BY_BATCH = [
    *_OVERWRITTEN_RUN,
    ["whole-1", "whole-2"],
    ["hot", "middle-1", "hot", "middle-2", "hot"],
    *_OVERWRITTEN_RUN,
    ["alone"],
    ["hot"],
    ["first", "hot", "hot"],
    *_OVERWRITTEN_RUN,
    ["hot"],
]


def create_sparse_topic(cluster: Cluster) -> tuple[Topic, dict[int, str]]:
    """Returns the topic, of one partition on broker 1, and its surviving values by offset."""
    config: dict[str, str | int] = {
        "cleanup.policy": "compact",
        "internal.segment.bytes": _SEGMENT_BYTES,
        "min.cleanable.dirty.ratio": "0.0",
    }
    partition = create_partition(cluster, 1, config=config)
    # The last batch needs a segment of its own, which leaves all the others to the cleaner.
    closing_key = "z" * (_SEGMENT_BYTES - 100)
    offsets = itertools.count()
    newest: dict[str, int] = {}
    for keys in [*_KEYS_BY_BATCH, [closing_key]]:
        records = b""
        for delta, key in enumerate(keys):
            newest[key] = next(offsets)
            records += _keyed_record(delta, key, f"at-{newest[key]}")
        outcome = partition.produce(wrap_records(records, count=len(keys)))
        assert outcome.error_code == Error.NONE, outcome

    def records_on_disk() -> int:
        stored = cluster[1].stored_bytes(partition.topic.name)
        return sum(batch.count for batch in batches_in(stored))

    wait_for_value("the number of records left", records_on_disk, len(newest))
    # Until then, files are renamed under whoever reads them.
    last = cluster[1].segment_files(partition.topic.name)[-1]
    wait_for("the pass to end", lambda: list(last.parent.glob(f"{last.stem}.compacted_*")))
    return partition.topic, {offset: f"at-{offset}" for offset in sorted(newest.values())}


def _keyed_record(offset_delta: int, key: str, value: str) -> bytes:
    attributes, timestamp_delta, no_headers = b"\0", varint.signed(0), varint.signed(0)
    fields = b"".join(varint.signed(len(text)) + text.encode() for text in (key, value))
    body = attributes + timestamp_delta + varint.signed(offset_delta) + fields + no_headers
    return varint.signed(len(body)) + body
