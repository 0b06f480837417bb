"""kafka-transactions.sh, unmodified."""

import re
import shutil

import pytest
from harness.admin import only
from harness.clients import FRANZ_GO, LIBRDKAFKA
from harness.cluster import ONE_NODE, THREE_COMBINED, Cluster
from harness.errors import Error
from harness.sandbox import Sandbox
from harness.tools import KAFKA_TRANSACTIONS
from harness.topic import await_topic, create_partition, create_topic
from harness.waiting import wait_for_value

pytestmark = pytest.mark.slow

SETTINGS = {
    "group.initial.rebalance.delay.ms": 0,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.num.partitions": 3,
}
FIND_HANGING = "find-hanging --broker-id 1 --max-transaction-timeout 0"


def table(cluster: Cluster, flags: str) -> list[dict[str, str]]:
    lines = KAFKA_TRANSACTIONS.succeed(cluster.bootstrap, flags).splitlines()
    headings, *rows = ([cell.strip() for cell in line.split("\t")] for line in lines)
    return [dict(zip(headings, row, strict=True)) for row in rows]


def cells(rows: list[dict[str, str]], *headings: str) -> list[tuple[str, ...]]:
    return sorted(tuple(row[heading] for heading in headings) for row in rows)


def test_an_open_transaction_is_listed_described_and_terminated(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, THREE_COMBINED, SETTINGS).start()
    topic = create_topic(cluster, "orders", assignment=[[2, 3, 1], [3, 1, 2]])
    reader = FRANZ_GO.follow_committed(topic)
    done, slow = FRANZ_GO.transact(topic, "done"), LIBRDKAFKA.transact(topic, "slow")
    done.do("init", "begin", "write 0 paid", "commit")
    reader.await_exactly([["paid"], []])
    slow.do("init", "begin", "write 0 open", "write 0 open", "write 1 open")
    topic.partition(0).write("behind")

    listed = table(cluster, "list")
    states = cells(listed, "TransactionalId", "TransactionState")
    assert states == [("done", "CompleteCommit"), ("slow", "Ongoing")]
    ids = dict(cells(listed, "TransactionalId", "ProducerId"))
    (filtered,) = table(cluster, "list --duration-filter 1 --transactional-id-pattern s.*w")
    assert filtered in listed and filtered["TransactionalId"] == "slow"

    (described,) = table(cluster, "describe --transactional-id slow")
    facts = cells([described], "CoordinatorId", "ProducerId", "TransactionTimeoutMs")
    assert facts == [(filtered["Coordinator"], ids["slow"], "60000")]
    assert set(described["TopicPartitions"].split(",")) == {"orders-0", "orders-1"}
    assert 0 < int(described["TransactionDurationMs"]) < 60000

    producers = table(cluster, "describe-producers --topic orders --partition 0")
    starts = dict(cells(producers, "ProducerId", "CurrentTransactionStartOffset"))
    assert starts == {ids["done"]: "None", ids["slow"]: "2"}
    assert table(cluster, FIND_HANGING) == []
    assert reader.values() == [["paid"], []]

    KAFKA_TRANSACTIONS.succeed(
        cluster.bootstrap, "forceTerminateTransaction --transactionalId slow"
    )

    reader.await_exactly([["paid", "behind"], []])
    assert re.match(r"(?i)refused .*fenced", slow.attempt("commit"))


def test_a_transaction_whose_coordinator_lost_its_log_is_found_and_aborted(
    sandbox: Sandbox,
) -> None:
    cluster = Cluster(sandbox, ONE_NODE, SETTINGS).start()
    source, orders = create_partition(cluster, 1), create_topic(cluster, "orders")
    source.write("paid", "hung")
    till = LIBRDKAFKA.transact(orders, "till", source.topic)
    till.do("init", "begin", "copy", "commit", "begin", "copy")
    till.process.destroy()
    cluster.terminate(1)
    for log in cluster[1].data_dir.glob("__transaction_state-*"):
        shutil.rmtree(log)
    cluster.start()
    for name in ("orders", "__consumer_offsets", "__transaction_state"):
        await_topic(cluster, name)
    orders.partition(0).write("behind")
    reader = FRANZ_GO.follow_committed(orders)

    def stable_offset() -> tuple[int, int] | None:
        asked = [
            {"group_id": "till", "topics": [{"name": source.topic.name, "partition_indexes": [0]}]}
        ]
        group = only(cluster.call("OffsetFetch", 9, groups=asked, require_stable=True).groups)
        found = [(p.error_code, p.committed_offset) for t in group.topics for p in t.partitions]
        return found[0] if found else None

    wait_for_value("the group's offset", stable_offset, (Error.UNSTABLE_OFFSET_COMMIT, -1))
    hanging = cells(table(cluster, FIND_HANGING), "Topic", "Partition", "StartOffset")
    assert [topic for topic, _, _ in hanging] == ["__consumer_offsets", "orders"]
    assert hanging[1] == ("orders", "0", "2")
    reader.await_exactly([["paid"]])

    for topic, partition, start in hanging:
        flags = f"abort --topic {topic} --partition {partition} --start-offset {start}"
        KAFKA_TRANSACTIONS.succeed(cluster.bootstrap, flags)

    reader.await_exactly([["paid", "behind"]])
    assert stable_offset() == (Error.NONE, 1)
    assert table(cluster, FIND_HANGING) == []
