"""Produce, with good batches and bad, and idempotent producers."""

import gzip
import struct

from harness import varint
from harness.admin import TIMEOUT_MS, only
from harness.batches import CODECS, CONTROL_BIT, Sequencing, encode_record, now_ms, wrap_records
from harness.wire import Struct

from .. import topics
from ..conversation import Conversation
from ..sequence import sequence
from ..topics import NOON, Topic, dated, fetch, position, produce_request

_RECORD = encode_record("a")


def _produce(talk: Conversation, label: str, topic: Topic, batch: bytes, **how: int) -> None:
    talk.ask(label, "Produce", **produce_request(topic, batch, **how))


def _wrapped(records: bytes = _RECORD, **header: int) -> bytes:
    return wrap_records(records, timestamps=[NOON], **header)


@sequence()
def appending(talk: Conversation) -> None:
    orders, absent = topics.create(talk, partitions=2), topics.absent(talk)
    _produce(talk, "acks=all", orders, dated("a", "b"))
    _produce(talk, "acks=1", orders, dated("c"), acks=1)
    _produce(talk, "acks=2", orders, dated("x"), acks=2)
    _produce(talk, "unknown partition", orders, dated("x"), partition=2)
    _produce(talk, "negative partition", orders, dated("x"), partition=-1)
    _produce(talk, "unknown topic", absent, dated("x"))
    data = [{"index": index, "records": dated("d")} for index in range(3)]
    mixed = [orders.named(partition_data=data), absent.named(partition_data=data[:1])]
    talk.ask("good and bad together", "Produce", acks=-1, timeout_ms=TIMEOUT_MS, topic_data=mixed)
    fetch(talk, "the result", position(orders))
    listed = only(talk.call("Metadata", topics=[{"name": "__consumer_offsets"}]).topics)
    _produce(talk, "internal topic", Topic(listed.name, listed.topic_id), dated("x"))


@sequence()
def without_acks(talk: Conversation) -> None:
    orders, version = topics.create(talk), talk.versions["Produce"]
    talk.await_metadata()
    connection = talk.connect()
    connection.send("Produce", version, **produce_request(orders, dated("a"), acks=0))
    following = connection.call("Produce", version, **produce_request(orders, dated("b")))
    talk.keep("the next reply is the next request's", "Produce", following)
    connection.send("Produce", version, **produce_request(orders, dated("c"), 9, acks=0))
    talk.keep("an error", "Produce", Struct(closed=connection.is_closed_without_reply()))


@sequence()
def bad_batches(talk: Conversation) -> None:
    orders, good = topics.create(talk, config={"max.message.bytes": 1000}), dated("a")
    for label, batch in {
        "empty": b"",
        "cut short": good[:-1],
        "wrong checksum": good[:-1] + b"\xff",
        "two batches": good + good,
        "too large": dated("a" * 1000),
        "old magic": _wrapped(magic=1),
        "unknown magic": _wrapped(magic=3),
        "control batch": _wrapped(attributes=CONTROL_BIT),
        "no records": _wrapped(b"", count=0),
        "fewer records than counted": _wrapped(count=2),
        "more records than counted": _wrapped(_RECORD + encode_record("b", 1)),
        "wrong last offset": _wrapped(last_offset_delta=5),
        "base offset not zero": _wrapped(base_offset=5),
        "unknown codec": _wrapped(attributes=7),
        "not gzip": _wrapped(attributes=CODECS.index("gzip")),
        "a producer without a sequence": dated("a", sequencing=Sequencing(7, 0, -1)),
    }.items():
        _produce(talk, label, orders, batch)
    fetch(talk, "the result", position(orders))


@sequence()
def timestamps_and_keys(talk: Conversation) -> None:
    orders = topics.create(talk)
    stamped = topics.create(talk, "stamped", config={"message.timestamp.type": "LogAppendTime"})
    recent = topics.create(talk, "recent", config={"message.timestamp.before.max.ms": 60_000})
    compacted = topics.create(talk, "compacted", config={"cleanup.policy": "compact"})
    wide = _RECORD + encode_record("b", 1, 1 << 33)
    _produce(talk, "wide delta", orders, wrap_records(wide, count=2, timestamps=[1, 1 + (1 << 33)]))
    _produce(talk, "wrong greatest time", orders, wrap_records(_RECORD, timestamps=[5, 9]))
    _produce(talk, "tomorrow", orders, dated("a", "b", at=now_ms() + 86_400_000))
    _produce(talk, "too old", recent, dated("a"))
    _produce(talk, "the broker's time", stamped, dated("a", "b"))
    _produce(talk, "no keys", compacted, dated("a", "b"))
    fetch(talk, "the result", position(orders), position(stamped))


@sequence(Produce=7, Fetch=10)
def compression(talk: Conversation) -> None:
    size = len(_RECORD)
    snappy = varint.unsigned(size) + bytes([size - 1 << 2]) + _RECORD
    # Each holds the record as one literal block.
    frames = {
        "gzip": gzip.compress(_RECORD),
        "snappy, bare": snappy,
        "snappy, framed": b"\x82SNAPPY\0" + struct.pack(">iii", 1, 1, len(snappy)) + snappy,
        "lz4": b"\x04\x22\x4d\x18\x60\x40\x82%b%b\0\0\0\0"
        % (struct.pack("<I", 1 << 31 | size), _RECORD),
        "zstd, no content size": b"\x28\xb5\x2f\xfd\0\0%b%b"
        % ((size << 3 | 1).to_bytes(3, "little"), _RECORD),
    }
    stored_as = ["producer", "uncompressed", *CODECS[1:]]
    for topic in [topics.create(talk, c, config={"compression.type": c}) for c in stored_as]:
        short = topic.name.removeprefix(talk.prefix)
        _produce(talk, f"plain to {short}", topic, _wrapped())
        for label, frame in frames.items():
            codec = CODECS.index(label.partition(",")[0])
            _produce(talk, f"{label} to {short}", topic, _wrapped(frame, attributes=codec))
        fetch(talk, short, position(topic))


@sequence()
def zstd_needs_a_recent_version(talk: Conversation) -> None:
    orders = topics.create(talk, config={"compression.type": "zstd"})
    topics.write(talk, orders, dated("a"))
    fetched = only(only(talk.call("Fetch", topics=[position(orders)]).responses).partitions)
    _produce(talk, "zstd", orders, fetched.records)
    fetch(talk, "zstd", position(orders))


def _new_producer(talk: Conversation, label: str, **fields: int) -> int:
    reply = talk.ask(label, "InitProducerId", transactional_id=None, **fields)
    talk.alias(reply.producer_id, label)
    return int(reply.producer_id)


@sequence()
def producer_ids(talk: Conversation) -> None:
    first = _new_producer(talk, "first")
    _new_producer(talk, "asks for a new epoch", producer_id=first, producer_epoch=0)
    _new_producer(talk, "an id without an epoch", producer_id=first)
    _new_producer(talk, "an epoch without an id", producer_epoch=0)
    talk.ask("empty transactional id", "InitProducerId", transactional_id="")


@sequence()
def idempotence(talk: Conversation) -> None:
    orders = topics.create(talk, partitions=2)
    ann, bob = _new_producer(talk, "ann"), _new_producer(talk, "bob")

    def send(label: str, producer: int, epoch: int, first: int, *values: str, at: int = 0) -> None:
        batch = dated(*values or "a", sequencing=Sequencing(producer, epoch, first))
        _produce(talk, label, orders, batch, partition=at)

    send("first", ann, 0, 0, "a", "b")
    send("repeated", ann, 0, 0, "a", "b")
    send("overlapping", ann, 0, 1, "b", "c")
    send("a gap", ann, 0, 3)
    for first in range(2, 7):
        send(f"sequence {first}", ann, 0, first)
    send("repeats the fifth last", ann, 0, 2)
    send("repeats the sixth last", ann, 0, 0, "a", "b")
    send("a new epoch, not from 0", ann, 1, 7)
    send("a new epoch", ann, 1, 0)
    send("the old epoch", ann, 0, 7)
    send("a forgotten producer", bob, 0, 2**31 - 1)
    send("the sequence wraps", bob, 0, 0)
    asked = [
        {"name": orders.name, "partition_indexes": [0, 1, 2]},
        {"name": talk.name("absent"), "partition_indexes": [0]},
        {"name": "no spaces", "partition_indexes": [0]},
    ]
    talk.ask("both", "DescribeProducers", topics=asked)
    send("skips 0 in an empty partition", bob, 0, 5, at=1)
