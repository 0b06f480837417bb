"""Takes out of replies what any two brokers must differ in: ids, ports, times, wording, order."""

import gzip
import re
from typing import Any

from harness.batches import StoredBatch, batches_in, now_ms
from harness.errors import Error
from harness.wire import NO_UUID, Struct

from .conversation import Conversation, Step

_STARTED_MS = now_ms()
_PREFIX_OF_A_RUN = re.compile(r"run\d+-")

_WORDING = {"error_message", "batch_index_error_message", "documentation"}
_TIMES = {
    "timestamp",
    "max_timestamp",
    "log_append_time_ms",
    "last_timestamp",
    "transaction_start_time_ms",
}

# Of these, only whether there is a value is compared.
_LOCAL = {
    "cluster_id",
    "finalized_features_epoch",
    "last_caught_up_timestamp",
    "last_fetch_timestamp",
    "log_dir",
    "port",
    "session_id",
    "topic_id",
    "total_bytes",
    "usable_bytes",
}
_NO_VALUE = (None, "", -1, 0, NO_UUID)

# An entry of a list is matched with the other broker's by the first of these that it has.
_IDENTITIES = (
    *("name", "topic", "topic_name", "topic_id", "resource_name", "group_id", "member_id", "key"),
    *("partition_index", "partition", "partition_id", "index", "batch_index", "base_offset"),
    *("api_key", "node_id", "broker_id", "replica_id", "transactional_id", "producer_id"),
)

# What two compressors write alike: the magic number, and for snappy the versions after it.
_FIXED_HEADER_SIZES = {"snappy": 16, "lz4": 4, "zstd": 4}


def normalised(talk: Conversation) -> dict[Step, Any]:
    return {step: _value(talk, "", reply) for step, reply in talk.replies.items()}


def _value(talk: Conversation, field: str, value: Any) -> Any:
    if isinstance(value, Struct):
        fields = {k: _value(talk, k, v) for k, v in vars(value).items() if k not in _WORDING}
        if getattr(value, "error_code", Error.NONE) and getattr(value, "producer_id", None) == 0:
            fields["producer_id"] = 0  # The default, even if a producer was given that id.
        return fields
    if isinstance(value, list):
        return _entries(talk, field, value)
    if isinstance(value, Error):
        return value.name
    if field == "records" and value is not None:
        return _entries(talk, "", [_batch(batch) for batch in batches_in(value)])
    if (isinstance(value, str | bytes) or field == "producer_id") and value in talk.aliases:
        return talk.aliases[value]
    if field in _LOCAL:
        return "<none>" if value == NO_UUID else value if value in _NO_VALUE else "<some>"
    if field in _TIMES and _STARTED_MS <= value <= now_ms():
        return "<now>"
    return value.replace(talk.prefix, "") if isinstance(value, str) else value


def _entries(talk: Conversation, field: str, entries: list[Any]) -> Any:
    values = [_value(talk, field, entry) for entry in entries]
    if not all(isinstance(value, dict) for value in values):
        return sorted(values)
    by_identity: dict[str, Any] = {}
    for value in sorted(values, key=repr):
        identity = str(next((value[name] for name in _IDENTITIES if name in value), "entry"))
        if _PREFIX_OF_A_RUN.match(identity):
            continue  # Left by another run, since this one's prefix is gone by now.
        while identity in by_identity:
            identity += "'"
        by_identity[identity] = value
    return by_identity


def _batch(batch: StoredBatch) -> Struct:
    fields = dict(vars(batch))
    stored = fields.pop("records")
    if batch.codec == "gzip":
        return Struct(**fields, content=gzip.decompress(stored))
    return Struct(**fields, content=stored[: _FIXED_HEADER_SIZES.get(batch.codec)])
