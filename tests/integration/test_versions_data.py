"""Every version of the requests that carry data, with a different value in each field checked.

A round trip through our own codec would not notice two fields of one type in each other's place.
"""

from collections.abc import Iterator

import pytest
from harness.admin import TIMEOUT_MS, only
from harness.apis import SERVED
from harness.batches import batch_of, batches_in, now_ms, values_in
from harness.cluster import ONE_NODE, Cluster
from harness.errors import Error
from harness.partition import EARLIEST, LATEST, MAX_TIMESTAMP, Partition, fetch_outcome
from harness.sandbox import Sandbox
from harness.topic import create_partition, create_topic
from harness.waiting import wait_for

NOON = now_ms() - 600_000
EARLIEST_LOCAL, LATEST_TIERED, EARLIEST_PENDING_UPLOAD = -4, -5, -6


@pytest.fixture(scope="module")
def history() -> Iterator[Partition]:
    """Partition 5, with offsets 0-6 from epoch 0 and offsets 7-9 from a later epoch."""
    with Sandbox() as sandbox:
        cluster = Cluster(sandbox, ONE_NODE).start()
        orders = create_topic(cluster, partitions=6, replication_factor=1).partition(5)
        orders.produce(batch_of(*"abc", timestamps=[NOON, NOON + 10, NOON + 20]))
        orders.produce(batch_of(*"defg", timestamps=[NOON + 30, NOON + 90, NOON + 40, NOON + 50]))
        cluster.terminate(1)
        cluster.start()
        assert orders.await_state(leader=1).leader_epoch > 0
        orders.produce(batch_of(*"hij", timestamps=[NOON + 60, NOON + 70, NOON + 80]))
        assert orders.high_watermark() == 10
        yield orders


@pytest.mark.parametrize("version", SERVED["Produce"])
def test_produce(history: Partition, version: int) -> None:
    cluster, config = history.topic.cluster, {"message.timestamp.type": "LogAppendTime"}
    orders = create_topic(cluster, partitions=3, replication_factor=1, config=config).partition(2)
    orders.write(*"abcd")

    before = now_ms()
    reply = cluster.call("Produce", version, **orders.produce_request(batch_of("e", "f")))

    topic = only(reply.responses)
    assert topic.topic_id == orders.topic.id if version >= 13 else topic.name == orders.topic.name
    outcome = only(topic.partition_responses)
    assert (outcome.index, outcome.error_code, outcome.base_offset) == (2, Error.NONE, 4)
    assert before <= outcome.log_append_time_ms <= now_ms()
    assert reply.throttle_time_ms == 0
    if version >= 5:
        assert outcome.log_start_offset == 0
    if version >= 8:
        assert (outcome.record_errors, outcome.error_message) == ([], None)
    assert orders.read() == [*"abcdef"]


@pytest.mark.parametrize("version", SERVED["Produce"][-4:])
def test_produce_to_a_follower_names_the_leader(shared_cluster: Cluster, version: int) -> None:
    orders = create_partition(shared_cluster, 3, 2)

    reply = shared_cluster[2].call("Produce", version, **orders.produce_request(batch_of("a")))

    outcome = only(only(reply.responses).partition_responses)
    assert outcome.error_code == Error.NOT_LEADER_OR_FOLLOWER
    assert (outcome.current_leader.leader_id, outcome.current_leader.leader_epoch) == (3, 0)
    leader = only(reply.node_endpoints)
    assert (leader.node_id, f"{leader.host}:{leader.port}") == (3, shared_cluster[3].address)


@pytest.mark.parametrize("version", SERVED["Fetch"])
def test_fetch(history: Partition, version: int) -> None:
    epoch = history.state().leader_epoch
    request = history.fetch_request(4, epoch=epoch, max_wait_ms=600_000)

    reply = history.leader().call("Fetch", version, **request)

    topic = only(reply.responses)
    assert (
        topic.topic_id == history.topic.id if version >= 13 else topic.topic == history.topic.name
    )
    fetched = only(topic.partitions)
    assert (fetched.partition_index, fetched.error_code) == (5, Error.NONE)
    assert (fetched.high_watermark, fetched.last_stable_offset) == (10, 10)
    assert not fetched.aborted_transactions
    stamps = [(batch.base_offset, batch.leader_epoch) for batch in batches_in(fetched.records)]
    assert stamps == [(3, 0), (7, epoch)]
    assert values_in(fetched.records) == [*"defghij"]
    assert reply.throttle_time_ms == 0
    if version >= 5:
        assert fetched.log_start_offset == 0
    if version >= 7:
        assert (reply.error_code, reply.session_id) == (Error.NONE, 0)
    if version >= 11:
        assert fetched.preferred_read_replica == -1


@pytest.mark.parametrize("version", SERVED["Fetch"])
def test_fetch_limits_and_leader_epoch(history: Partition, version: int) -> None:
    leader, epoch = history.leader(), history.state().leader_epoch

    by_partition = history.fetch(0, max_bytes=1, version=version)
    by_request = fetch_outcome(
        leader.call("Fetch", version, **history.fetch_request(0), max_bytes=1)
    )

    assert values_in(by_partition.records) == values_in(by_request.records) == [*"abc"]
    if version >= 9:
        stale, early = (history.fetch(0, epoch=epoch + step, version=version) for step in (-1, 1))
        assert (stale.error_code, stale.records) == (Error.FENCED_LEADER_EPOCH, b"")
        assert (early.error_code, early.records) == (Error.UNKNOWN_LEADER_EPOCH, b"")


@pytest.mark.parametrize("version", SERVED["Fetch"][-3:])
def test_fetch_from_a_broker_without_a_replica_names_the_leader(
    shared_cluster: Cluster, version: int
) -> None:
    orders = create_partition(shared_cluster, 3, 2)

    reply = shared_cluster[1].call("Fetch", version, **orders.fetch_request(0))

    fetched = fetch_outcome(reply)
    assert (fetched.error_code, fetched.records) == (Error.NOT_LEADER_OR_FOLLOWER, b"")
    assert (fetched.current_leader.leader_id, fetched.current_leader.leader_epoch) == (3, 0)
    leader = only(reply.node_endpoints)
    assert (leader.node_id, f"{leader.host}:{leader.port}") == (3, shared_cluster[3].address)


@pytest.mark.parametrize("version", SERVED["ListOffsets"])
def test_list_offsets(history: Partition, version: int) -> None:
    epoch = history.state().leader_epoch

    def found(timestamp: int) -> tuple[int, int]:
        answer = history.list_offset(timestamp, epoch=epoch, version=version)
        assert (answer.partition_index, answer.error_code) == (5, Error.NONE)
        return answer.offset, answer.timestamp

    assert found(EARLIEST) == (0, -1)
    assert found(LATEST) == (10, -1)
    assert found(NOON + 15) == (2, NOON + 20)
    assert found(NOON + 91) == (-1, -1)
    if version >= 4:
        assert history.list_offset(NOON, version=version).leader_epoch == 0
        assert history.list_offset(LATEST, version=version).leader_epoch == epoch
        stale = history.list_offset(LATEST, epoch=epoch - 1, version=version)
        assert stale.error_code == Error.FENCED_LEADER_EPOCH
    for special, since, expected in [
        (MAX_TIMESTAMP, 7, (4, NOON + 90)),
        (EARLIEST_LOCAL, 8, (0, -1)),
        (LATEST_TIERED, 9, (-1, -1)),
        (EARLIEST_PENDING_UPLOAD, 11, (-1, -1)),
    ]:
        if version >= since:
            assert found(special) == expected
        else:
            too_new = history.list_offset(special, version=version)
            assert too_new.error_code == Error.UNSUPPORTED_VERSION


@pytest.mark.parametrize("version", SERVED["OffsetForLeaderEpoch"])
def test_offset_for_leader_epoch(history: Partition, version: int) -> None:
    current = history.state().leader_epoch

    def end_of(epoch: int, believed_current: int = current) -> tuple[int, int, int]:
        ask = {"partition": 5, "current_leader_epoch": believed_current, "leader_epoch": epoch}
        topics = [{"topic": history.topic.name, "partitions": [ask]}]
        topic = only(history.leader().call("OffsetForLeaderEpoch", version, topics=topics).topics)
        answer = only(topic.partitions)
        assert (topic.topic, answer.partition) == (history.topic.name, 5)
        return answer.error_code, answer.leader_epoch, answer.end_offset

    assert end_of(0) == end_of(0, believed_current=-1) == (Error.NONE, 0, 7)
    assert end_of(current - 1) == (Error.NONE, 0, 7)
    assert end_of(current) == (Error.NONE, current, 10)
    assert end_of(current + 1) == (Error.NONE, -1, -1)
    assert end_of(0, believed_current=current - 1)[0] == Error.FENCED_LEADER_EPOCH
    assert end_of(0, believed_current=current + 1)[0] == Error.UNKNOWN_LEADER_EPOCH


@pytest.mark.parametrize("version", SERVED["InitProducerId"])
def test_init_producer_id(history: Partition, version: int) -> None:
    request = {"transactional_id": None, "transaction_timeout_ms": 60_000}
    first, second = (
        wait_for(
            "a producer id",
            lambda: history.leader().call("InitProducerId", version, **request),
            lambda reply: reply.error_code == Error.NONE,
        )
        for _ in range(2)
    )

    assert 0 <= first.producer_id < second.producer_id
    assert (second.producer_epoch, second.throttle_time_ms) == (0, 0)


@pytest.mark.parametrize("version", SERVED["DeleteRecords"])
def test_delete_records(shared_node: Cluster, version: int) -> None:
    orders = create_topic(shared_node, partitions=3, replication_factor=1).partition(2)
    orders.write(*"abcde")
    topics = [{"name": orders.topic.name, "partitions": [{"partition_index": 2, "offset": 4}]}]

    reply = shared_node.call("DeleteRecords", version, topics=topics, timeout_ms=TIMEOUT_MS)

    outcome = only(only(reply.topics).partitions)
    assert (outcome.partition_index, outcome.error_code) == (2, Error.NONE)
    assert outcome.low_watermark == orders.start_offset() == 4
