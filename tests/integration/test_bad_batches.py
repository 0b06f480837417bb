"""A bad batch gets the error code that Kafka gives it, and is not stored."""

import dataclasses
import gzip
from collections.abc import Callable

import pytest
from harness.admin import only
from harness.batches import (
    CODECS,
    CONTROL_BIT,
    Sequencing,
    batch_of,
    encode_record,
    now_ms,
    wrap_records,
)
from harness.cluster import Cluster
from harness.errors import Error
from harness.topic import create_partition, create_topic

RECORD = encode_record("bad")
GZIP, ZSTD = CODECS.index("gzip"), CODECS.index("zstd")
TWO_HOURS_MS = 7_200_000

BAD_BATCHES: dict[str, tuple[Callable[[], bytes], Error]] = {
    "flipped-bit": (lambda: batch_of("bad").replace(b"bad", b"cad"), Error.CORRUPT_MESSAGE),
    "length-below-any-header": (
        lambda: bytes(8) + (5).to_bytes(4) + bytes(60),
        Error.CORRUPT_MESSAGE,
    ),
    "magic-1": (lambda: wrap_records(RECORD, magic=1), Error.INVALID_RECORD),
    "magic-3": (lambda: wrap_records(RECORD, magic=3), Error.CORRUPT_MESSAGE),
    "no-batch": (lambda: b"", Error.INVALID_RECORD),
    "cut-short": (lambda: batch_of("bad")[:-3], Error.INVALID_RECORD),
    "two-batches": (lambda: batch_of("one") + batch_of("two"), Error.INVALID_RECORD),
    "base-offset-not-0": (lambda: wrap_records(RECORD, base_offset=5), Error.INVALID_RECORD),
    "no-records": (lambda: wrap_records(b"", count=0), Error.INVALID_RECORD),
    "count-and-span-differ": (
        lambda: wrap_records(RECORD, last_offset_delta=4),
        Error.INVALID_RECORD,
    ),
    "fewer-records-than-counted": (lambda: wrap_records(RECORD, count=2), Error.INVALID_RECORD),
    "more-records-than-counted": (lambda: wrap_records(RECORD * 2), Error.INVALID_RECORD),
    "record-cut-short": (lambda: wrap_records(RECORD[:-2]), Error.INVALID_RECORD),
    "compressed-with-fewer-records": (
        lambda: wrap_records(gzip.compress(RECORD), count=2, attributes=GZIP),
        Error.INVALID_RECORD,
    ),
    "control-batch": (lambda: wrap_records(RECORD, attributes=CONTROL_BIT), Error.INVALID_RECORD),
    "producer-id-without-sequence": (
        lambda: batch_of("bad", sequencing=Sequencing(7, 0, -1)),
        Error.INVALID_RECORD,
    ),
    "transactional-without-producer-id": (
        lambda: batch_of("bad", sequencing=Sequencing(is_transactional=True)),
        Error.INVALID_RECORD,
    ),
    "transactional-without-transactional-id": (
        lambda: batch_of("bad", sequencing=Sequencing(7, 0, 0, is_transactional=True)),
        Error.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
    ),
    "too-large": (lambda: batch_of("x" * 1_100_000), Error.MESSAGE_TOO_LARGE),
    "from-the-future": (
        lambda: batch_of("bad", timestamps=[now_ms() + TWO_HOURS_MS]),
        Error.INVALID_TIMESTAMP,
    ),
}


@pytest.mark.parametrize("fault", BAD_BATCHES)
def test_a_bad_batch_is_refused_and_leaves_no_trace(shared_node: Cluster, fault: str) -> None:
    orders = create_partition(shared_node, 1)
    make_batch, expected = BAD_BATCHES[fault]

    outcome = orders.produce(make_batch())

    assert (outcome.error_code, outcome.base_offset) == (expected, -1)
    orders.write("good")
    assert orders.stored_on(1) == orders.read() == ["good"]


@pytest.mark.parametrize("codec", [*range(1, len(CODECS)), 7])
def test_a_batch_that_does_not_decompress_is_refused(shared_node: Cluster, codec: int) -> None:
    orders = create_partition(shared_node, 1)

    outcome = orders.produce(wrap_records(b"not compressed at all", attributes=codec))

    # Kafka's code here depends on the exception that its library throws, so none is required.
    assert outcome.error_code != Error.NONE
    assert shared_node[1].stored_bytes(orders.topic.name) == b""


def test_zstd_is_refused_below_produce_version_7(shared_node: Cluster) -> None:
    outcome = create_partition(shared_node, 1).produce(
        wrap_records(RECORD, attributes=ZSTD), version=6
    )
    assert outcome.error_code == Error.UNSUPPORTED_COMPRESSION_TYPE


def test_the_reply_points_at_the_record_with_the_bad_timestamp(shared_node: Cluster) -> None:
    now = now_ms()
    batch = batch_of("a", "b", "c", timestamps=[now, now, now + TWO_HOURS_MS])

    outcome = create_partition(shared_node, 1).produce(batch)

    assert only(outcome.record_errors).batch_index == 2


def test_a_batch_larger_than_a_segment_is_refused(shared_node: Cluster) -> None:
    config = {"segment.bytes": 1 << 20, "max.message.bytes": 4 << 20}
    outcome = create_partition(shared_node, 1, config=config).produce(batch_of("x" * (2 << 20)))
    assert outcome.error_code == Error.RECORD_LIST_TOO_LARGE


def test_acks_other_than_0_1_and_all_are_refused(shared_node: Cluster) -> None:
    orders = create_partition(shared_node, 1)

    assert orders.produce(batch_of("bad"), acks=2).error_code == Error.INVALID_REQUIRED_ACKS
    assert orders.stored_on(1) == []


def test_a_write_to_something_that_does_not_exist_is_refused(shared_node: Cluster) -> None:
    orders = create_partition(shared_node, 1).topic
    absent = dataclasses.replace(orders, name="absent", id=b"\x07" * 16)

    errors = [
        partition.produce(batch_of("bad"), via=shared_node[1], version=version).error_code
        for partition, version in [
            (orders.partition(1), 13),
            (orders.partition(-1), 13),
            (absent.partition(0), 12),
            (absent.partition(0), 13),
        ]
    ]

    assert errors == [Error.UNKNOWN_TOPIC_OR_PARTITION] * 3 + [Error.UNKNOWN_TOPIC_ID]


def test_a_bad_batch_does_not_spoil_the_others_in_its_request(shared_node: Cluster) -> None:
    orders = create_topic(shared_node, partitions=3, replication_factor=1)
    request = orders.partition(0).produce_request(batch_of("good"))
    request["topic_data"][0]["partition_data"] += [
        {"index": 1, "records": batch_of("bad").replace(b"bad", b"cad")},
        {"index": 2, "records": batch_of("also good")},
    ]

    outcomes = only(shared_node.call("Produce", **request).responses).partition_responses

    errors = {outcome.index: outcome.error_code for outcome in outcomes}
    assert errors == {0: Error.NONE, 1: Error.CORRUPT_MESSAGE, 2: Error.NONE}
    assert [partition.read() for partition in orders.partitions()] == [["good"], [], ["also good"]]
