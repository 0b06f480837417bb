"""Builds record batches, good and bad, and takes stored ones apart."""

import gzip
import struct
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO

import google_crc32c

from . import varint

CODECS = ["none", "gzip", "snappy", "lz4", "zstd"]  # In the order of their attribute values.
TRANSACTIONAL_BIT, CONTROL_BIT = 0x10, 0x20

_PREFIX = struct.Struct(">qiibI")  # Base offset, length, leader epoch, magic, checksum.
_CHECKSUMMED_HEADER = struct.Struct(">hiqqqhii")
_BYTES_NOT_IN_LENGTH = 12


@dataclass(frozen=True)
class Sequencing:
    producer_id: int = -1
    epoch: int = -1
    first: int = -1
    is_transactional: bool = False


NOT_IDEMPOTENT = Sequencing()


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def encode_record(value: str, offset_delta: int = 0, timestamp_delta: int = 0) -> bytes:
    attributes, null_key, no_headers = b"\0", varint.signed(-1), varint.signed(0)
    deltas = varint.signed(timestamp_delta) + varint.signed(offset_delta)
    data = value.encode()
    body = attributes + deltas + null_key + varint.signed(len(data)) + data + no_headers
    return varint.signed(len(body)) + body


def batch_of(
    *values: str,
    timestamps: Sequence[int] | None = None,
    sequencing: Sequencing = NOT_IDEMPOTENT,
    gzipped: bool = False,
) -> bytes:
    timestamps = timestamps or [now_ms()] * len(values)
    records = b"".join(
        encode_record(value, index, timestamps[index] - timestamps[0])
        for index, value in enumerate(values)
    )
    return wrap_records(
        gzip.compress(records) if gzipped else records,
        count=len(values),
        attributes=CODECS.index("gzip" if gzipped else "none"),
        timestamps=timestamps,
        sequencing=sequencing,
    )


def wrap_records(
    records: bytes,
    *,
    count: int = 1,
    last_offset_delta: int | None = None,
    attributes: int = 0,
    base_offset: int = 0,
    magic: int = 2,
    timestamps: Sequence[int] | None = None,
    sequencing: Sequencing = NOT_IDEMPOTENT,
) -> bytes:
    """Puts a header with a correct length and checksum on any bytes, whatever else it claims."""
    timestamps = timestamps or [now_ms()]
    header = _CHECKSUMMED_HEADER.pack(
        attributes | (TRANSACTIONAL_BIT if sequencing.is_transactional else 0),
        count - 1 if last_offset_delta is None else last_offset_delta,
        timestamps[0],
        max(timestamps),
        sequencing.producer_id,
        sequencing.epoch,
        sequencing.first,
        count,
    )
    body = header + records
    length = _PREFIX.size - _BYTES_NOT_IN_LENGTH + len(body)
    return _PREFIX.pack(base_offset, length, -1, magic, _checksum(body)) + body


@dataclass(frozen=True)
class StoredBatch:
    base_offset: int
    leader_epoch: int
    codec: str
    max_timestamp: int
    count: int
    records: bytes
    producer_id: int
    producer_epoch: int
    is_transactional: bool
    is_marker: bool

    def values(self) -> list[str]:
        if self.is_marker:
            return []
        assert self.codec in ("none", "gzip"), f"read {self.codec} with a real client"
        source = BytesIO(gzip.decompress(self.records) if self.codec == "gzip" else self.records)
        return [_value_of(source.read(varint.read_signed(source))) for _ in range(self.count)]


def batches_in(data: bytes) -> Iterator[StoredBatch]:
    """Checks each batch's checksum. A fetch may end in part of a batch, which is left out."""
    start = 0
    while start + _PREFIX.size <= len(data):
        base_offset, length, leader_epoch, magic, checksum = _PREFIX.unpack_from(data, start)
        end = start + _BYTES_NOT_IN_LENGTH + length
        if end > len(data):
            return
        body = data[start + _PREFIX.size : end]
        assert (magic, checksum) == (2, _checksum(body)), f"batch {base_offset} is damaged"
        header = _CHECKSUMMED_HEADER.unpack_from(body)
        attributes, _, _, max_timestamp, producer_id, producer_epoch, _, count = header
        yield StoredBatch(
            base_offset,
            leader_epoch,
            CODECS[attributes & 7],
            max_timestamp,
            count,
            body[_CHECKSUMMED_HEADER.size :],
            producer_id,
            producer_epoch,
            is_transactional=bool(attributes & TRANSACTIONAL_BIT),
            is_marker=bool(attributes & CONTROL_BIT),
        )
        start = end


def values_in(data: bytes) -> list[str]:
    return [value for batch in batches_in(data) for value in batch.values()]


def _value_of(record: bytes) -> str:
    source = BytesIO(record[1:])
    _timestamp_delta, _offset_delta, key_size = (varint.read_signed(source) for _ in range(3))
    source.read(max(key_size, 0))
    return source.read(varint.read_signed(source)).decode()


def _checksum(data: bytes) -> int:
    return int(google_crc32c.value(data))
