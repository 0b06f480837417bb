"""Fetch and ListOffsets: finding a place in the log, waiting for data, and obeying limits."""

import time

import pytest
from harness.admin import only
from harness.batches import batch_of, batches_in, now_ms, values_in
from harness.cluster import ONE_NODE, Cluster
from harness.errors import Error
from harness.partition import MAX_TIMESTAMP, fetch_outcome, produce_outcome
from harness.sandbox import Sandbox
from harness.topic import create_partition, create_topic

NOON = now_ms() - 600_000


def test_a_waiting_fetch_is_answered_by_the_next_commit(shared_cluster: Cluster) -> None:
    orders = create_partition(shared_cluster, 1, 2, 3)

    with orders.leader().connect() as consumer:
        consumer.send("Fetch", **orders.fetch_request(0, max_wait_ms=600_000))
        orders.write("news")
        assert values_in(fetch_outcome(consumer.receive()).records) == ["news"]


def test_a_fetch_short_of_its_minimum_waits_and_then_takes_what_there_is(
    shared_node: Cluster,
) -> None:
    orders = create_partition(shared_node, 1)
    orders.write("small")
    request = {**orders.fetch_request(0, max_wait_ms=300), "min_bytes": 10_000}

    asked_at = time.monotonic()
    fetched = fetch_outcome(shared_node.call("Fetch", **request))

    assert time.monotonic() - asked_at > 0.25
    assert values_in(fetched.records) == ["small"]


@pytest.mark.parametrize("offset", [-1, 2])
def test_a_fetch_outside_the_log_is_refused_at_once(shared_node: Cluster, offset: int) -> None:
    orders = create_partition(shared_node, 1)
    orders.write("only")

    fetched = orders.fetch(offset, max_wait_ms=600_000)

    assert (fetched.error_code, fetched.records) == (Error.OFFSET_OUT_OF_RANGE, b"")


def test_only_the_first_partition_with_data_may_exceed_the_limit(shared_node: Cluster) -> None:
    orders = create_topic(shared_node, partitions=4, replication_factor=1)
    for partition in orders.partitions()[1:]:
        partition.write("x" * 5000)
    request = orders.partition(0).fetch_request(0)
    positions = request["topics"][0]["partitions"]
    positions += [{**positions[0], "partition": index} for index in (1, 2, 3)]

    def records_within(max_bytes: int) -> list[int]:
        reply = shared_node.call("Fetch", **request, max_bytes=max_bytes)
        return [len(values_in(fetched.records)) for fetched in only(reply.responses).partitions]

    assert records_within(100) == [0, 1, 0, 0]
    assert records_within(12_000) == [0, 1, 1, 0]


def test_with_no_slot_left_a_fetch_is_served_without_a_session(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, ONE_NODE, {"max.incremental.fetch.session.cache.slots": 0}).start()
    orders = create_partition(cluster, 1)
    orders.write("only")

    reply = cluster.call("Fetch", **orders.fetch_request(0), session_epoch=0)

    assert (reply.error_code, reply.session_id) == (Error.NONE, 0)
    assert values_in(fetch_outcome(reply).records) == ["only"]


def test_pipelined_requests_are_answered_in_order_across_shards(shared_cluster: Cluster) -> None:
    partitions = create_topic(shared_cluster, assignment=[[1, 2, 3]] * 6).partitions()

    with shared_cluster[1].connect() as connection:
        for number in range(120):
            # The acks=1 writes are done sooner than the acks=all writes sent before them.
            acks = 1 if number % 5 else -1
            request = partitions[number % 6].produce_request(batch_of(str(number)), acks)
            connection.send("Produce", **request)
        outcomes = [produce_outcome(connection.receive()) for _ in range(120)]

    assert [(o.base_offset, o.index) for o in outcomes] == [divmod(n, 6) for n in range(120)]


@pytest.mark.parametrize("gzipped", [False, True], ids=["plain", "compressed"])
def test_a_search_by_time_finds_the_first_record_at_or_after_it(
    shared_node: Cluster, gzipped: bool
) -> None:
    orders = create_partition(shared_node, 1)
    for stamps in ([10, 30, 20], [5, 50, 40]):
        orders.produce(batch_of(*"abc", timestamps=[NOON + ms for ms in stamps], gzipped=gzipped))

    found = {ms: orders.list_offset(NOON + ms).offset for ms in (0, 10, 11, 20, 31, 50, 51)}

    assert found == {0: 0, 10: 0, 11: 1, 20: 1, 31: 4, 50: 4, 51: -1}
    newest = orders.list_offset(MAX_TIMESTAMP)
    assert (newest.offset, newest.timestamp) == (4, NOON + 50)


def test_an_empty_partition_has_no_record_to_find(shared_node: Cluster) -> None:
    orders = create_partition(shared_node, 1)

    assert (orders.start_offset(), orders.high_watermark()) == (0, 0)
    assert orders.list_offset(0).offset == orders.list_offset(MAX_TIMESTAMP).offset == -1


def test_every_offset_and_time_is_found_across_segments_and_restarts(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, ONE_NODE).start()
    orders = create_partition(cluster, 1, config={"segment.bytes": 1 << 20})
    for first in range(0, 400, 2):
        stamps = [NOON + first, NOON + first + 1]
        orders.produce(batch_of("x" * 9000, "y" * 9000, timestamps=stamps))
    assert len(cluster[1].segment_files(orders.topic.name)) == 4

    def check_lookups() -> None:
        for offset in range(0, 400, 13):
            assert orders.list_offset(NOON + offset).offset == offset
            (batch,) = batches_in(orders.fetch(offset, max_bytes=1).records)
            assert batch.base_offset == offset - offset % 2
        assert orders.list_offset(MAX_TIMESTAMP).offset == 399

    check_lookups()
    for stop in (cluster.terminate, cluster.kill):
        stop(1)
        cluster.start()
        orders.await_state(leader=1)
        check_lookups()
