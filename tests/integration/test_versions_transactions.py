"""Every version of the requests about transactions, with a different value in each field."""

from collections.abc import Iterator
from typing import Any

import pytest
from harness.access import errors_in
from harness.admin import only
from harness.apis import SERVED
from harness.batches import batch_of, batches_in, now_ms, values_in
from harness.cluster import ONE_NODE, Cluster
from harness.errors import Error
from harness.partition import Partition
from harness.ports import HOST
from harness.sandbox import Sandbox
from harness.topic import create_topic
from harness.transactions import (
    ABORT,
    COMMIT,
    NEWER_PROTOCOL_SINCE,
    TRANSACTION,
    Transactor,
    abort_request,
    committed_offset,
    fetch_committed,
    fresh_transactional_id,
    init_request,
    list_stable_offset,
    read_committed,
)
from harness.waiting import wait_for

SETTINGS = {"offsets.topic.num.partitions": 1, "transaction.state.log.num.partitions": 4}
SOFTWARE = {"client_software_name": "paceline-tests", "client_software_version": "1.0"}
GROUP = "billing"


def versions_of(api: str, since: int = 0) -> pytest.MarkDecorator:
    return pytest.mark.parametrize("version", [each for each in SERVED[api] if each >= since])


def fenced(version: int, since: int) -> Error:
    return Error.PRODUCER_FENCED if version >= since else Error.INVALID_PRODUCER_EPOCH


def partitions_of(producer: Transactor) -> dict[str, list[int]]:
    return {topic.topic: topic.partitions for topic in producer.describe().topics}


@pytest.fixture(scope="module")
def node() -> Iterator[Cluster]:
    with Sandbox() as sandbox:
        cluster = Cluster(sandbox, ONE_NODE, SETTINGS).start()
        Transactor(cluster)  # Takes producer id 0, which a field that was left out would equal.
        yield cluster


@pytest.fixture
def orders(node: Cluster) -> Partition:
    return create_topic(node, partitions=3, replication_factor=1).partition(2)


@pytest.fixture
def older(node: Cluster) -> Transactor:
    """At epoch 1, under the older protocol."""
    return Transactor(node, Transactor(node).name, is_older=True)


@pytest.fixture(scope="module")
def history(node: Cluster) -> tuple[Partition, Transactor, Transactor]:
    """Offsets 1-2 were aborted by the first producer, and the second's from 6 on are open."""
    orders = create_topic(node, partitions=3, replication_factor=1).partition(2)
    aborting, open_one = Transactor(node), Transactor(node)
    orders.produce(batch_of("plain", timestamps=[1000]))
    aborting.write(orders, "aborted", "aborted too")
    aborting.finish(ABORT)
    open_one.write(orders, "committed")
    open_one.finish(COMMIT)
    open_one.write(orders, "open", "open too")
    orders.produce(batch_of("behind", timestamps=[now_ms() + 60_000]))
    return orders, aborting, open_one


@versions_of("ApiVersions", since=3)
def test_api_versions_offers_the_newer_protocol(node: Cluster, version: int) -> None:
    reply = node.call("ApiVersions", version, **SOFTWARE)

    supported, finalized = only(reply.supported_features), only(reply.finalized_features)
    assert supported.name == finalized.name == "transaction.version"
    assert (supported.min_version, supported.max_version) == (0 if version >= 4 else 1, 2)
    assert (finalized.min_version_level, finalized.max_version_level) == (2, 2)
    assert reply.finalized_features_epoch >= 0


@pytest.mark.parametrize(("level", "offered"), [(0, []), (1, [1])])
def test_a_lower_transaction_version_changes_only_what_is_offered(
    sandbox: Sandbox, level: int, offered: list[int]
) -> None:
    cluster = Cluster(sandbox, ONE_NODE, {**SETTINGS, "transaction.version": level}).start()
    orders, newer = create_topic(cluster, replication_factor=1).partition(0), Transactor(cluster)

    newer.write(orders, "a")
    newer.finish(COMMIT)

    features = cluster.call("ApiVersions", **SOFTWARE).finalized_features
    assert [feature.max_version_level for feature in features] == offered
    assert read_committed(orders) == ["a"]


@versions_of("FindCoordinator", since=1)
def test_find_coordinator(node: Cluster, version: int) -> None:
    answer = node.call(
        "FindCoordinator", version, key_type=TRANSACTION, key="till", coordinator_keys=["till"]
    )

    if version >= 4:
        answer = only(answer.coordinators)
        assert answer.key == "till"
    assert (answer.error_code, answer.node_id) == (Error.NONE, 1)
    assert (answer.host, answer.port) == (HOST, node[1].port)


@versions_of("InitProducerId")
def test_init_producer_id(older: Transactor, version: int) -> None:
    def init(**fields: int) -> tuple[Error, int, int]:
        reply = older.call("InitProducerId", version, **init_request(older.name, 54_321), **fields)
        return reply.error_code, reply.producer_id, reply.producer_epoch

    assert init() == (Error.NONE, older.id, 2)
    assert older.describe().transaction_timeout_ms == 54_321
    if version >= 3:
        goes_on = {"producer_id": older.id, "producer_epoch": 2}
        assert init(**goes_on) == init(**goes_on) == (Error.NONE, older.id, 3)
        assert init(producer_id=older.id, producer_epoch=1) == (fenced(version, 4), -1, -1)


@versions_of("AddPartitionsToTxn")
def test_add_partitions_to_txn(
    node: Cluster, older: Transactor, orders: Partition, version: int
) -> None:
    assert older.add(orders.topic.partition(3), version) == Error.UNKNOWN_TOPIC_OR_PARTITION
    assert older.add(orders, version) == Error.NONE

    assert partitions_of(older) == {orders.topic.name: [2]}
    Transactor(node, older.name)
    assert older.add(orders, version) == fenced(version, 2)


@versions_of("Produce")
def test_produce(node: Cluster, older: Transactor, orders: Partition, version: int) -> None:
    if version < NEWER_PROTOCOL_SINCE["Produce"]:
        refusal = Error.TRANSACTION_ABORTABLE if version >= 11 else Error.INVALID_TXN_STATE
        assert older.produce(orders, "not added", version=version) == refusal
        older.add(orders)

    assert older.produce(orders, "a", "b", version=version) == Error.NONE

    assert partitions_of(older) == {orders.topic.name: [2]}
    Transactor(node, older.name)
    assert older.produce(orders, "fenced", version=version) == Error.INVALID_PRODUCER_EPOCH
    assert (orders.read(), read_committed(orders)) == (["a", "b"], [])


@versions_of("AddOffsetsToTxn")
def test_add_offsets_to_txn(node: Cluster, older: Transactor, version: int) -> None:
    assert older.add_offsets(GROUP, version) == Error.NONE

    assert partitions_of(older) == {"__consumer_offsets": [0]}
    Transactor(node, older.name)
    assert older.add_offsets(GROUP, version) == fenced(version, 2)


@versions_of("TxnOffsetCommit")
def test_txn_offset_commit(
    node: Cluster, older: Transactor, orders: Partition, version: int
) -> None:
    if version < NEWER_PROTOCOL_SINCE["TxnOffsetCommit"]:
        refusal = Error.TRANSACTION_ABORTABLE if version >= 4 else Error.INVALID_TXN_STATE
        assert older.commit_offset(GROUP, orders, 40, version) == refusal
        older.add_offsets(GROUP)

    assert older.commit_offset(GROUP, orders, 41, version) == Error.NONE

    older.finish(COMMIT)
    Transactor(node, older.name)
    assert older.commit_offset(GROUP, orders, 42, version) == Error.INVALID_PRODUCER_EPOCH
    stored = committed_offset(GROUP, orders)
    assert (stored.committed_offset, stored.metadata) == (41, "note")
    assert stored.committed_leader_epoch == (7 if version >= 2 else -1)


@versions_of("OffsetFetch")
def test_offset_fetch(older: Transactor, orders: Partition, version: int) -> None:
    def fetched(require_stable: bool) -> tuple[Error, int]:
        found = committed_offset(GROUP, orders, require_stable=require_stable, version=version)
        return found.error_code, found.committed_offset

    older.add_offsets(GROUP)
    older.commit_offset(GROUP, orders, 41)
    older.finish(COMMIT)
    older.add_offsets(GROUP)
    assert older.commit_offset(GROUP, orders, 42) == Error.NONE

    assert fetched(require_stable=False) == (Error.NONE, 41)
    if version >= 7:
        assert fetched(require_stable=True) == (Error.UNSTABLE_OFFSET_COMMIT, -1)
    older.finish(ABORT)
    assert fetched(require_stable=True) == (Error.NONE, 41)


@versions_of("EndTxn")
@pytest.mark.parametrize("commits", [COMMIT, ABORT], ids=["commit", "abort"])
def test_end_txn(
    node: Cluster, older: Transactor, orders: Partition, commits: bool, version: int
) -> None:
    def end(committed: bool) -> dict[str, Any]:
        return vars(older.call("EndTxn", version, **older.identity(), committed=committed))

    older.write(orders, "a")
    is_newer = version >= NEWER_PROTOCOL_SINCE["EndTxn"]
    successor = {"producer_id": older.id, "producer_epoch": 2} if is_newer else {}

    first, repeated = end(commits), end(commits)

    assert first == repeated == {"throttle_time_ms": 0, "error_code": Error.NONE, **successor}
    assert end(not commits)["error_code"] == Error.INVALID_TXN_STATE
    assert read_committed(orders) == (["a"] if commits else [])
    _, marker = batches_in(orders.fetch(0).records)
    assert marker.is_marker
    assert (marker.producer_id, marker.producer_epoch) == (older.id, 2 if is_newer else 1)
    Transactor(node, older.name)
    assert end(commits)["error_code"] == fenced(version, 2)


@versions_of("WriteTxnMarkers")
def test_write_txn_markers(
    node: Cluster, older: Transactor, orders: Partition, version: int
) -> None:
    older.write(orders, "hangs")
    orders.write("behind")
    stale = node.call("WriteTxnMarkers", version, **abort_request(orders, older.id, 0))
    assert (errors_in(stale), read_committed(orders)) == ({Error.INVALID_PRODUCER_EPOCH}, [])

    reply = node.call("WriteTxnMarkers", version, **abort_request(orders, older.id, 1))

    marker = only(reply.markers)
    assert (marker.producer_id, only(marker.topics).name) == (older.id, orders.topic.name)
    result = only(only(marker.topics).partitions)
    assert (result.partition_index, result.error_code) == (2, Error.NONE)
    assert read_committed(orders) == ["behind"]


@versions_of("Fetch")
def test_fetch(history: tuple[Partition, Transactor, Transactor], version: int) -> None:
    orders, aborting, _ = history

    stable, everything = fetch_committed(orders, 0, version), orders.fetch(0, version=version)

    for fetched in (stable, everything):
        assert (fetched.high_watermark, fetched.last_stable_offset) == (9, 6)
    assert values_in(stable.records) == ["plain", "aborted", "aborted too", "committed"]
    aborted = only(stable.aborted_transactions)
    assert (aborted.producer_id, aborted.first_offset) == (aborting.id, 1)
    assert fetch_committed(orders, 4, version).aborted_transactions == []
    assert fetch_committed(orders, 6, version).records == b""
    assert values_in(everything.records)[4:] == ["open", "open too", "behind"]
    assert everything.aborted_transactions is None


@versions_of("ListOffsets", since=2)
def test_list_offsets(history: tuple[Partition, Transactor, Transactor], version: int) -> None:
    orders = history[0]
    last_time = [*batches_in(orders.fetch(0).records)][-1].max_timestamp

    assert list_stable_offset(orders, version=version).offset == 6
    assert list_stable_offset(orders, 1001, version).offset == 1
    assert list_stable_offset(orders, last_time, version).offset == -1
    assert orders.list_offset(last_time, version=version).offset == 8


def test_describe_producers(history: tuple[Partition, Transactor, Transactor]) -> None:
    orders, aborting, open_one = history
    asked = [{"name": orders.topic.name, "partition_indexes": [2]}]

    reply = orders.leader().call("DescribeProducers", topics=asked)

    producers = only(only(reply.topics).partitions).active_producers
    starts = {each.producer_id: each.current_txn_start_offset for each in producers}
    assert starts == {aborting.id: -1, open_one.id: 6}


def test_describe_transactions(node: Cluster, older: Transactor, orders: Partition) -> None:
    before = now_ms()
    older.write(orders, "a")
    older.write(orders.topic.partition(0), "b")

    reply = node.call("DescribeTransactions", transactional_ids=[older.name, "absent"])

    found, absent = reply.transaction_states
    assert (found.error_code, found.transactional_id) == (Error.NONE, older.name)
    assert (found.transaction_state, found.transaction_timeout_ms) == ("Ongoing", 600_000)
    assert (found.producer_id, found.producer_epoch) == (older.id, 1)
    assert before <= found.transaction_start_time_ms <= now_ms()
    assert vars(only(found.topics)) == {"topic": orders.topic.name, "partitions": [0, 2]}
    assert absent.transactional_id == "absent"
    assert absent.error_code == Error.TRANSACTIONAL_ID_NOT_FOUND


@versions_of("ListTransactions")
def test_list_transactions(node: Cluster, orders: Partition, version: int) -> None:
    prefix = fresh_transactional_id() + "-"
    idle, busy, done = (Transactor(node, prefix + name) for name in ("idle", "busy", "done"))
    busy.write(orders, "a")
    done.write(orders, "b")
    done.finish(COMMIT)

    def listed(**filters: Any) -> dict[str, tuple[int, str]]:
        reply = node.call("ListTransactions", version, **filters)
        assert reply.error_code == Error.NONE
        return {
            each.transactional_id.removeprefix(prefix): (each.producer_id, each.transaction_state)
            for each in reply.transaction_states
            if each.transactional_id.startswith(prefix)
        }

    assert listed() == {
        "idle": (idle.id, "Empty"),
        "busy": (busy.id, "Ongoing"),
        "done": (done.id, "CompleteCommit"),
    }
    assert listed(state_filters=["Ongoing", "Empty"]).keys() == {"idle", "busy"}
    assert listed(producer_id_filters=[idle.id, done.id]).keys() == {"idle", "done"}
    assert listed(state_filters=["Ongoing"], producer_id_filters=[done.id]) == {}
    misspelt = node.call("ListTransactions", version, state_filters=["ongoing"])
    assert (misspelt.unknown_state_filters, misspelt.transaction_states) == (["ongoing"], [])
    if version >= 1:
        assert "busy" not in listed(duration_filter=3_600_000)
        wait_for("the transaction to be older", lambda: "busy" in listed(duration_filter=1))
    if version >= 2:
        assert listed(transactional_id_pattern=".*-(idle|done)").keys() == {"idle", "done"}
        assert listed(transactional_id_pattern="idle") == {}
        broken = node.call("ListTransactions", version, transactional_id_pattern="(")
        assert broken.error_code == Error.INVALID_REGULAR_EXPRESSION
