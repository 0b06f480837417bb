"""Small requests about transactions cannot make a node do much work, or keep much."""

from pathlib import Path

import pytest
from harness.admin import only
from harness.batches import Sequencing, batch_of
from harness.cluster import ONE_NODE, Cluster, Layout
from harness.errors import Error
from harness.sandbox import Sandbox
from harness.small_disk import SmallDisk
from harness.topic import create_partition
from harness.transactions import (
    ABORT,
    READ_COMMITTED,
    STATE_TOPIC,
    TRANSACTION,
    Transactor,
)
from harness.waiting import wait_for, wait_for_value
from test_stored_data import CONTENT_AT

SMALL = {"transaction.state.log.num.partitions": 1}
LONG_ID = "a" * 32_000


@pytest.fixture
def node(sandbox: Sandbox) -> Cluster:
    return Cluster(sandbox, ONE_NODE, SMALL, shards=1).start()


def peak_kib(cluster: Cluster) -> int:
    status = Path(f"/proc/{cluster[1].process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0])


def test_a_long_id_is_neither_copied_nor_stored_for_each_batch(node: Cluster) -> None:
    orders = create_partition(node, 1)
    Transactor(node)
    request = orders.produce_request(b"") | {"transactional_id": LONG_ID}
    request["topic_data"][0]["partition_data"] = [
        {"index": 0, "records": batch_of("x", sequencing=Sequencing(n // 2, n % 2, 0, True))}
        for n in range(10_000)
    ]
    peak = peak_kib(node)

    answers = only(node.call("Produce", 12, **request).responses).partition_responses

    errors = {answer.error_code for answer in answers}
    assert errors == {Error.INVALID_PRODUCER_ID_MAPPING, Error.NOT_ENOUGH_REPLICAS}
    assert peak_kib(node) - peak < 100_000
    assert len(node[1].stored_bytes(STATE_TOPIC)) < len(LONG_ID)


def test_a_partition_that_is_fetched_many_times_lists_its_aborts_once(node: Cluster) -> None:
    orders, till = create_partition(node, 1), Transactor(node)
    till.write(orders, "void")
    till.finish(ABORT)
    request = orders.fetch_request(0) | {"isolation_level": READ_COMMITTED}
    request["topics"][0]["partitions"] *= 3

    answers = only(node.call("Fetch", 12, **request).responses).partitions

    assert [(bool(a.records), len(a.aborted_transactions)) for a in answers] == [
        (True, 1),
        (False, 0),
        (False, 0),
    ]


def test_a_pattern_that_could_take_long_is_refused(node: Cluster) -> None:
    def listed(pattern: str) -> tuple[int, int]:
        reply = node.call("ListTransactions", transactional_id_pattern=pattern)
        return reply.error_code, len(reply.transaction_states)

    Transactor(node, LONG_ID)

    assert listed("a.*") == (Error.NONE, 1)
    assert listed("(?:[ -~]?){900}[0-7][ -~]{30}z") == (Error.INVALID_REGULAR_EXPRESSION, 0)


@pytest.mark.parametrize("keys", [[], [""]])
def test_a_search_that_names_no_id_does_not_end_rollback(node: Cluster, keys: list[str]) -> None:
    node.call("FindCoordinator", key_type=TRANSACTION, coordinator_keys=keys)

    assert node.call("Metadata", topics=None).topics == []


def test_a_broker_with_a_full_disk_outlives_the_first_transaction(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, Layout((1, 2), (100,)), SMALL)
    disk = SmallDisk(sandbox, cluster[2], 40 << 20)
    orders = create_partition(cluster.start(), 2)
    orders.write("kept")
    disk.leave_free(0)

    cluster[1].call("FindCoordinator", key_type=TRANSACTION, coordinator_keys=["till"])

    wait_for(
        "broker 2 to hear of it", lambda: len(cluster[2].call("Metadata", topics=None).topics) == 2
    )
    assert orders.read() == ["kept"]
    disk.make_room()
    identity = cluster[2].data_dir / "identity"
    wait_for_value("its format level", lambda: identity.read_bytes()[CONTENT_AT + 1], 2)
