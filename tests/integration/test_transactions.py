"""Transactions that time out, expire, reach a limit or live through a crash, request by request."""

import copy
from collections.abc import Callable, Iterator

import pytest
from harness import admin
from harness.access import errors_in
from harness.admin import TIMEOUT_MS, only
from harness.batches import Sequencing, batch_of
from harness.cluster import ONE_NODE, THREE_COMBINED, Cluster
from harness.errors import Error
from harness.node import Settings
from harness.partition import Partition, fetch_outcome, produce_outcome
from harness.sandbox import Sandbox
from harness.topic import Topic, await_topic, create_partition, create_topic
from harness.transactions import (
    ABORT,
    COMMIT,
    READ_COMMITTED,
    STATE_TOPIC,
    TRANSACTION,
    Transactor,
    abort_request,
    committed_offset,
    coordinator_of,
    fresh_transactional_id,
    init_request,
    list_stable_offset,
    read_committed,
)
from harness.waiting import wait_for, wait_for_value
from harness.wire import NO_UUID

SMALL: Settings = {"offsets.topic.num.partitions": 1, "transaction.state.log.num.partitions": 1}
GROUP = "billing"
LAST_USABLE_EPOCH = 2**15 - 2

under_both_protocols = pytest.mark.parametrize("is_older", [True, False], ids=["older", "newer"])


def start_node(sandbox: Sandbox, settings: Settings | None = None) -> Cluster:
    return Cluster(sandbox, ONE_NODE, {**SMALL, **(settings or {})}).start()


@pytest.fixture(scope="module")
def node() -> Iterator[Cluster]:
    with Sandbox() as sandbox:
        cluster = start_node(sandbox)
        coordinator_of(cluster, "any")
        yield cluster


@pytest.fixture
def orders(node: Cluster) -> Partition:
    return create_partition(node, 1)


def test_a_waiting_consumer_is_woken_by_the_commit(node: Cluster, orders: Partition) -> None:
    producer = Transactor(node)
    producer.write(orders, "a")
    request = orders.fetch_request(0, max_wait_ms=600_000)

    with node[1].connect() as consumer:
        consumer.send("Fetch", **request, isolation_level=READ_COMMITTED)
        producer.write(orders, "b")
        producer.end(COMMIT)
        fetched = fetch_outcome(consumer.receive())

    assert (fetched.last_stable_offset, fetched.records) == (3, orders.fetch(0).records)


@under_both_protocols
def test_a_transaction_that_times_out_is_aborted_and_its_producer_must_start_anew(
    node: Cluster, orders: Partition, is_older: bool
) -> None:
    slow = Transactor(node, is_older=is_older, timeout_ms=1500)
    committed_offset(GROUP, orders)  # So that the timeout is not spent on finding its coordinator.
    slow.write(orders, "too slow")
    slow.add_offsets(GROUP)
    assert slow.commit_offset(GROUP, orders, 41) == Error.NONE
    orders.write("behind")

    assert slow.await_state("CompleteAbort").producer_epoch == slow.epoch + 1

    assert read_committed(orders) == ["behind"]
    offset = committed_offset(GROUP, orders)
    assert (offset.error_code, offset.committed_offset) == (Error.NONE, -1)
    assert slow.produce(orders, "late") == Error.INVALID_PRODUCER_EPOCH
    assert slow.end(COMMIT) == Error.PRODUCER_FENCED
    anew = slow.call("InitProducerId", **init_request(slow.name) | slow.identity())
    assert (anew.error_code, anew.producer_id) == (Error.NONE, slow.id)
    slow.epoch = anew.producer_epoch
    slow.write(orders, "in time")
    slow.finish(COMMIT)
    assert read_committed(orders) == ["behind", "in time"]


@under_both_protocols
def test_a_fenced_instance_cannot_disturb_its_successor(
    node: Cluster, orders: Partition, is_older: bool
) -> None:
    zombie = Transactor(node, is_older=is_older)
    zombie.write(orders, "abandoned")
    successor = Transactor(node, zombie.name, is_older=is_older)
    successor.write(orders, "kept")

    again = zombie.call("InitProducerId", **init_request(zombie.name) | zombie.identity())

    assert again.error_code == zombie.end(ABORT) == zombie.end(COMMIT) == Error.PRODUCER_FENCED
    assert zombie.produce(orders, "late") == Error.INVALID_PRODUCER_EPOCH
    successor.finish(COMMIT)
    assert read_committed(orders) == ["kept"]


@under_both_protocols
def test_a_write_that_was_held_up_past_the_end_opens_nothing(
    node: Cluster, orders: Partition, is_older: bool
) -> None:
    producer = Transactor(node, is_older=is_older)
    producer.write(orders, "a")
    held_up = copy.copy(producer)
    producer.finish(ABORT)

    refusal = held_up.produce(orders, "b")

    assert refusal == (Error.TRANSACTION_ABORTABLE if is_older else Error.INVALID_PRODUCER_EPOCH)
    assert list_stable_offset(orders).offset == orders.high_watermark() == 2


def test_a_transaction_ends_although_one_of_its_topics_was_deleted(
    node: Cluster, orders: Partition
) -> None:
    producer, doomed = Transactor(node), create_partition(node, 1)
    producer.write(doomed, "a")
    producer.write(orders, "b")

    assert admin.try_delete(node, doomed.topic.name).error_code == Error.NONE
    producer.finish(COMMIT)

    assert read_committed(orders) == ["b"]


def test_an_unused_id_expires_and_one_with_an_open_transaction_stays(sandbox: Sandbox) -> None:
    cluster = start_node(
        sandbox,
        {
            "transactional.id.expiration.ms": 1500,
            "transaction.remove.expired.transaction.cleanup.interval.ms": 50,
        },
    )
    orders, busy = create_partition(cluster, 1), Transactor(cluster)
    busy.write(orders, "open")
    idle = Transactor(cluster)

    wait_for_value(
        "the idle id's error", lambda: idle.describe().error_code, Error.TRANSACTIONAL_ID_NOT_FOUND
    )

    assert idle.produce(orders, "late") == idle.end(ABORT) == Error.INVALID_PRODUCER_ID_MAPPING
    cluster.kill(1)
    cluster.start()
    assert idle.describe().error_code == Error.TRANSACTIONAL_ID_NOT_FOUND
    assert Transactor(cluster, idle.name).id != idle.id
    busy.finish(COMMIT)
    assert read_committed(orders) == ["open"]


def test_a_full_coordinator_refuses_new_ids_and_serves_those_it_has(sandbox: Sandbox) -> None:
    cluster = start_node(sandbox, {"transaction.state.max.bytes.per.shard": 4096})
    wide, first = create_topic(cluster, partitions=100, replication_factor=1), Transactor(cluster)

    errors = [
        first.call("InitProducerId", **init_request(fresh_transactional_id())).error_code
        for _ in range(50)
    ]

    assert (errors[0], errors[-1]) == (Error.NONE, Error.POLICY_VIOLATION)
    assert "transaction.state.max.bytes.per.shard is used up" in cluster[1].process.log()
    producer = Transactor(cluster, first.name)
    errors = [producer.produce(partition, "a") for partition in wide.partitions()]
    assert (errors[0], errors[-1]) == (Error.NONE, Error.POLICY_VIOLATION)
    producer.finish(ABORT)
    producer.write(wide.partition(0), "b")
    producer.finish(COMMIT)
    assert read_committed(wide.partition(0)) == ["b"]


def test_too_many_aborts_stop_new_transactions_until_retention_has_removed_them(
    sandbox: Sandbox,
) -> None:
    settings = {"transaction.aborted.max.bytes": 1024, "log.retention.check.interval.ms": 100}
    cluster = Cluster(sandbox, ONE_NODE, {**SMALL, **settings}, shards=1).start()
    orders, quiet = create_partition(cluster, 1), create_partition(cluster, 1)
    producer, earlier = Transactor(cluster), Transactor(cluster)
    earlier.write(orders, "begun before")

    def try_one() -> Error:
        error = producer.produce(orders, "aborted")
        producer.finish(ABORT)
        return error

    wait_for_value("a new transaction's error", try_one, Error.POLICY_VIOLATION)

    assert len(orders.read()) > 1024 // 32
    assert "transaction.aborted.max.bytes is used up" in cluster[1].process.log()
    orders.write("plain")
    earlier.write(orders, "goes on")
    earlier.write(quiet, "elsewhere")
    earlier.finish(COMMIT)
    assert read_committed(orders) == ["begun before", "plain", "goes on"]
    orders.topic.configure({"retention.ms": 1})
    wait_for("retention", lambda: orders.start_offset() == orders.high_watermark())
    wait_for_value("a new transaction's error", try_one, Error.NONE)


def at_the_last_epoch(cluster: Cluster, is_older: bool) -> Transactor:
    first = Transactor(cluster)
    with cluster[1].connect() as connection:
        for start in range(1, LAST_USABLE_EPOCH, 500):
            burst = range(start, min(start + 500, LAST_USABLE_EPOCH))
            for _ in burst:
                connection.send("InitProducerId", 0, **init_request(first.name))
            assert {connection.receive().producer_epoch for _ in burst} == set(burst)
    last = Transactor(cluster, first.name, is_older=is_older)
    assert (last.id, last.epoch) == (first.id, LAST_USABLE_EPOCH)
    return last


def test_the_commit_of_the_last_epoch_brings_a_new_producer_id(sandbox: Sandbox) -> None:
    cluster = start_node(sandbox)
    orders, producer = create_partition(cluster, 1), at_the_last_epoch(cluster, is_older=False)
    producer.write(orders, "last")
    unanswered, spent = copy.copy(producer), copy.copy(producer)

    producer.finish(COMMIT)

    assert producer.id != spent.id and producer.epoch == 0
    cluster.kill(1)
    cluster.start()
    assert unanswered.end(COMMIT) == Error.NONE
    assert unanswered.identity() == producer.identity()
    assert spent.produce(orders, "late") == Error.INVALID_PRODUCER_EPOCH
    producer.write(orders, "first")
    producer.finish(COMMIT)
    assert read_committed(orders) == ["last", "first"]


def test_a_successor_to_the_last_epoch_gets_a_new_producer_id(
    node: Cluster, orders: Partition
) -> None:
    zombie = at_the_last_epoch(node, is_older=True)
    zombie.write(orders, "abandoned")

    successor = Transactor(node, zombie.name, is_older=True)

    assert successor.id != zombie.id and successor.epoch == 0
    assert zombie.end(COMMIT) == Error.INVALID_PRODUCER_ID_MAPPING
    successor.write(orders, "first")
    successor.finish(COMMIT)
    assert read_committed(orders) == ["first"]


@under_both_protocols
@pytest.mark.parametrize("stop", [Cluster.kill, Cluster.terminate], ids=["killed", "terminated"])
def test_open_and_aborted_transactions_outlive_a_restart_of_everything(
    sandbox: Sandbox, stop: Callable[..., None], is_older: bool
) -> None:
    cluster = Cluster(sandbox, THREE_COMBINED, SMALL).start()
    topic = create_topic(
        cluster, assignment=[[1, 2, 3], [2, 3, 1], [3, 1, 2]], config={"segment.bytes": 1 << 20}
    )
    partitions, filler = topic.partitions(), "x" * 600_000
    names = ["aborted", "committed", "commits later", "aborts later", "decided"]
    producers = {name: Transactor(cluster, name, is_older=is_older) for name in names}
    for name, producer in producers.items():
        for partition in partitions:
            producer.write(partition, name)
        producer.add_offsets(name)
        assert producer.commit_offset(name, partitions[0], 41) == Error.NONE
    producers["aborted"].finish(ABORT)
    producers["committed"].finish(COMMIT)
    for _ in range(3):
        partitions[0].write(filler)  # Leaves the transactions' starts in an older segment.
    topic.await_identical_replicas()
    assert producers["decided"].end(COMMIT) == Error.NONE

    stop(cluster, 1, 2, 3)
    cluster.start()
    for name in (topic.name, STATE_TOPIC, "__consumer_offsets"):
        await_topic(cluster, name)

    producers["decided"].await_state("CompleteCommit")
    for partition in partitions:
        wait_for_value("what is stable", lambda p=partition: read_committed(p), ["committed"])
    pending = committed_offset("commits later", partitions[0])
    assert pending.error_code == Error.UNSTABLE_OFFSET_COMMIT
    for partition in partitions:
        producers["commits later"].write(partition, "after")
    producers["commits later"].finish(COMMIT)
    producers["aborts later"].finish(ABORT)
    kept = ["committed", "commits later", "decided"]
    for partition in partitions:
        assert [v for v in read_committed(partition) if v != filler] == [*kept, "after"]
    offsets = {name: committed_offset(name, partitions[0]).committed_offset for name in names}
    assert offsets == {name: 41 if name in kept else -1 for name in names}


def test_a_transaction_still_times_out_after_its_coordinator_was_killed(sandbox: Sandbox) -> None:
    cluster = start_node(sandbox)
    orders, dead = create_partition(cluster, 1), Transactor(cluster, timeout_ms=2000)
    dead.write(orders, "abandoned")
    orders.write("behind")

    cluster.kill(1)
    cluster.start()

    dead.await_state("CompleteAbort")
    assert read_committed(orders) == ["behind"]


def test_a_commit_waits_only_in_the_partition_that_takes_no_writes(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, settings=SMALL).start()
    producer = Transactor(cluster)
    healthy = coordinator_of(cluster, producer.name).id
    doomed = healthy % 3 + 1
    orders, stuck = create_partition(cluster, healthy), create_partition(cluster, doomed)
    producer.write(orders, "a")
    producer.write(stuck, "b")
    cluster.kill(doomed)
    Topic(cluster, STATE_TOPIC, NO_UUID).await_isr_without(doomed)

    assert producer.end(COMMIT) == Error.NONE

    wait_for_value("the healthy partition", lambda: read_committed(orders), ["a"])
    assert producer.describe().transaction_state == "PrepareCommit"
    assert producer.add(orders) == Error.CONCURRENT_TRANSACTIONS
    cluster.start(doomed)
    producer.await_state("CompleteCommit")
    stuck.await_state(leader=doomed)
    assert read_committed(stuck) == ["b"]


def test_only_the_coordinator_answers_for_an_id(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, settings=SMALL).start()
    orders, producer = create_partition(cluster, 1), Transactor(cluster)
    other = cluster[coordinator_of(cluster, producer.name).id % 3 + 1]

    for api, request in {
        "InitProducerId": init_request(producer.name),
        "AddPartitionsToTxn": producer.add_request(orders),
        "AddOffsetsToTxn": {**producer.identity(), "group_id": GROUP},
        "EndTxn": producer.identity(),
        "DescribeTransactions": {"transactional_ids": [producer.name]},
    }.items():
        assert errors_in(other.call(api, **request)) == {Error.NOT_COORDINATOR}, api
    assert other.call("ListTransactions").transaction_states == []


def test_the_state_topic_cannot_be_written_grown_or_deleted(node: Cluster) -> None:
    state, producer = await_topic(node, STATE_TOPIC).partition(0), Transactor(node)
    marker = abort_request(state, producer.id, producer.epoch)
    cut = [{"name": STATE_TOPIC, "partitions": [{"offset": 1}]}]

    assert state.produce(batch_of("forged")).error_code == Error.INVALID_TOPIC_EXCEPTION
    assert producer.produce(state, "forged") == Error.INVALID_TOPIC_EXCEPTION
    assert producer.add(state) == Error.TOPIC_AUTHORIZATION_FAILED
    assert errors_in(node.call("WriteTxnMarkers", **marker)) == {Error.INVALID_TOPIC_EXCEPTION}
    assert admin.try_grow(node, STATE_TOPIC, 2).error_code == Error.INVALID_PARTITIONS
    assert admin.try_delete(node, STATE_TOPIC).error_code == Error.INVALID_REQUEST
    cutting = node.call("DeleteRecords", topics=cut, timeout_ms=TIMEOUT_MS)
    assert errors_in(cutting) == {Error.INVALID_TOPIC_EXCEPTION}

    listed = only(node.call("Metadata", topics=[{"name": STATE_TOPIC}]).topics)
    assert listed.is_internal
    assert (listed.topic_id, len(listed.partitions)) == (state.topic.id, 1)
    assert producer.describe().transaction_state == "Empty"


def test_nothing_but_looking_for_a_coordinator_creates_the_state_topic(sandbox: Sandbox) -> None:
    cluster = start_node(sandbox)
    orders = create_partition(cluster, 1)

    asked = cluster.call("Metadata", topics=[{"name": STATE_TOPIC}], allow_auto_topic_creation=True)
    init = cluster.call("InitProducerId", **init_request("till"))
    marker = cluster.call("WriteTxnMarkers", **abort_request(orders, 7, 0))

    assert errors_in(asked) == {Error.UNKNOWN_TOPIC_OR_PARTITION}
    assert (init.error_code, errors_in(marker)) == (Error.NOT_COORDINATOR, {Error.INVALID_REQUEST})
    assert cluster.call("ListTransactions").transaction_states == []
    assert admin.topic_names(cluster[1]) == {orders.topic.name}
    coordinator_of(cluster, "till")
    assert STATE_TOPIC in admin.topic_names(cluster[1])


@pytest.mark.parametrize("timeout_ms", [-(2**31), -1, 0, 900_001, 2**31 - 1])
def test_a_timeout_out_of_bounds_is_refused_and_fences_nobody(
    node: Cluster, timeout_ms: int
) -> None:
    producer = Transactor(node, timeout_ms=900_000)

    reply = producer.call("InitProducerId", **init_request(producer.name, timeout_ms))

    assert reply.error_code == Error.INVALID_TRANSACTION_TIMEOUT
    assert producer.describe().producer_epoch == producer.epoch


def test_an_empty_id_is_refused(node: Cluster, orders: Partition) -> None:
    producer = Transactor(node)
    producer.name = ""

    for api, request in {
        "FindCoordinator": {"key_type": TRANSACTION, "coordinator_keys": [""]},
        "InitProducerId": init_request(""),
        "AddPartitionsToTxn": producer.add_request(orders),
        "AddOffsetsToTxn": {**producer.identity(), "group_id": GROUP},
        "EndTxn": producer.identity(),
        "DescribeTransactions": {"transactional_ids": [""]},
    }.items():
        assert errors_in(node.call(api, **request)) == {Error.INVALID_REQUEST}, api
    assert producer.produce(orders, "a") == Error.INVALID_REQUEST


def test_unusual_ids_are_kept_as_they_are(sandbox: Sandbox) -> None:
    cluster = start_node(sandbox)
    names = ["x" * (2**15 - 1), "käse/../世界 \U0001f9c0", "two\nlines\0", " "]
    ids = {name: Transactor(cluster, name).id for name in names}

    cluster.kill(1)
    cluster.start()

    listed = coordinator_of(cluster, " ").call("ListTransactions").transaction_states
    assert {each.transactional_id: each.producer_id for each in listed} == ids


def test_an_id_too_long_to_store_closes_the_connection(node: Cluster) -> None:
    with node[1].connect() as offender:
        offender.send("InitProducerId", **init_request("x" * 2**15))
        assert offender.is_closed_without_reply()


@under_both_protocols
@pytest.mark.parametrize(
    ("field", "value", "expected"),
    [
        ("name", "absent", Error.INVALID_PRODUCER_ID_MAPPING),
        ("id", 2**63 - 1, Error.INVALID_PRODUCER_ID_MAPPING),
        ("id", -1, Error.INVALID_PRODUCER_ID_MAPPING),
        ("epoch", 2**15 - 1, Error.PRODUCER_FENCED),
        ("epoch", -1, Error.PRODUCER_FENCED),
    ],
)
def test_a_wrong_identity_changes_nothing(
    node: Cluster, orders: Partition, is_older: bool, field: str, value: object, expected: Error
) -> None:
    producer, other = Transactor(node, is_older=is_older), create_partition(node, 1)
    producer.write(orders, "a")
    before, impostor = producer.describe(), copy.copy(producer)
    setattr(impostor, field, value)

    assert impostor.add(other) == impostor.add_offsets(GROUP) == impostor.end(ABORT) == expected
    assert impostor.produce(other, "b") != Error.NONE
    assert impostor.commit_offset(GROUP, orders, 41) != Error.NONE

    assert producer.describe() == before
    assert (other.read(), committed_offset(GROUP, orders).error_code) == ([], Error.NONE)


def test_a_producer_cannot_write_outside_its_open_transaction(
    node: Cluster, orders: Partition
) -> None:
    producer = Transactor(node)
    producer.write(orders, "a")
    plain = batch_of("b", sequencing=Sequencing(producer.id, producer.epoch, 1))

    assert orders.produce(plain).error_code == Error.INVALID_TXN_STATE


def test_a_retry_within_a_transaction_is_written_once(node: Cluster, orders: Partition) -> None:
    producer = Transactor(node)
    request = producer.produce_request(orders, "once")

    with node[1].connect() as connection:
        connection.send("Produce", **request)
        connection.send("Produce", **request)
        outcomes = [produce_outcome(connection.receive()) for _ in range(2)]

    assert [(o.error_code, o.base_offset) for o in outcomes] == [(Error.NONE, 0)] * 2
    producer.finish(COMMIT)
    assert read_committed(orders) == ["once"]


@pytest.mark.parametrize(
    "fault", [{"transaction_result": COMMIT}, {"producer_id": -1}, {"producer_epoch": -1}], ids=str
)
def test_an_operators_marker_must_be_an_abort_for_a_producer(
    node: Cluster, orders: Partition, fault: dict[str, int]
) -> None:
    producer = Transactor(node)
    producer.write(orders, "a")
    request = abort_request(orders, producer.id, producer.epoch)
    request["markers"][0] |= fault

    assert errors_in(node.call("WriteTxnMarkers", **request)) == {Error.INVALID_REQUEST}
    assert orders.high_watermark() == 1
