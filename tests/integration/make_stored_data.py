"""Adds a data directory, written by the present build, to those that every later one must open.

Usage: build/tools/venv/bin/python tests/integration/make_stored_data.py NAME
"""

import json
import shutil
import sys
from typing import Any

from confluent_kafka import Consumer
from harness import admin
from harness.batches import CODECS, Sequencing, batch_of, batches_in
from harness.cluster import Cluster
from harness.errors import Error
from harness.operating import NO, operate
from harness.partition import Partition
from harness.process import output_of
from harness.sandbox import Sandbox
from harness.stored import STORED, history, observe, records_of, timeless_node
from harness.topic import await_topic, create_partition, create_topic
from harness.transactions import ABORT, COMMIT, Transactor, read_committed
from harness.waiting import wait_for, wait_for_value

# Long enough for the node to stop first, and short enough for a test of fresh data to wait out.
OPEN_TRANSACTION_MS = 3000


def write(partition: Partition, lines: list[str], codec: str = "none") -> None:
    """Each line is KEY:VALUE, and an empty value is a tombstone."""
    topic = partition.topic
    target = ["-b", topic.cluster.bootstrap, "-t", topic.name, "-p", str(partition.index)]
    flags = ["-P", "-K", ":", "-Z", "-z", codec, "-H", "origin=stored", "-X", "batch.size=8000"]
    output_of(["kcat", *target, *flags, "-X", "enable.idempotence=true"], "\n".join(lines))


def set_live(cluster: Cluster, broker: str, **how: Any) -> None:
    assert not admin.try_alter(cluster, broker, resource=admin.Resource.BROKER, **how).error_code


def compact_a_topic(cluster: Cluster) -> None:
    eager = {"max.compaction.lag.ms": 50, "delete.retention.ms": 2**53}
    prices = create_topic(cluster, "prices", config={"cleanup.policy": "compact"}).partition(0)
    write(prices, [*(f"item{n % 5}:{n:050}" for n in range(200)), "item1:"], "zstd")
    prices.topic.configure(eager)
    set_live(cluster, "", config={"log.cleaner.backoff.ms": 20})
    wait_for_value("the records that compaction leaves", lambda: len(records_of(prices)), 5)
    set_live(cluster, "", config={"log.cleaner.backoff.ms": ""}, operation=admin.Operation.DELETE)


def trim_a_topic(cluster: Cluster) -> None:
    trimmed = create_topic(cluster, "trimmed").partition(0)
    trimmed.write("gone", "also gone", "kept")
    asked = [{"name": "trimmed", "partitions": [{"partition_index": 0, "offset": 2}]}]
    cluster.call("DeleteRecords", topics=asked, timeout_ms=admin.TIMEOUT_MS)
    wait_for_value("the log's start", trimmed.start_offset, 2)


def commit_offsets(cluster: Cluster) -> None:
    for protocol in ("classic", "consumer"):
        settings = {"group.id": f"{protocol}-readers", "group.protocol": protocol}
        reading = {"auto.offset.reset": "earliest", "enable.auto.commit": False}
        consumer = Consumer({"bootstrap.servers": cluster.bootstrap, **settings, **reading})
        consumer.subscribe(["orders"])
        assert len(consumer.consume(700, timeout=30)) == 700
        consumer.commit(asynchronous=False)
        consumer.close()


def write_a_batch_to_send_again(cluster: Cluster, partition: Partition) -> dict[str, Any]:
    producer = wait_for(
        "a producer id",
        lambda: cluster.call("InitProducerId", transactional_id=None),
        lambda reply: not reply.error_code,
    ).producer_id
    batch = batch_of("once", sequencing=Sequencing(producer, 0, 0))
    offset = partition.produce(batch).base_offset
    return {"topic": partition.topic.name, "batch": batch.hex(), "offset": offset}


def transact(till: Transactor, value: str, offset: int) -> None:
    """Writes to each partition of payments, and moves a group of the id's name along orders."""
    for partition in await_topic(till.cluster, "payments").partitions():
        till.write(partition, f"{till.name} {value}")
    if till.is_older:
        assert till.add_offsets(till.name) == Error.NONE
    orders = await_topic(till.cluster, "orders").partition(0)
    assert till.commit_offset(till.name, orders, offset) == Error.NONE


def end_transactions(cluster: Cluster, life: int) -> None:
    """Of both protocols, and overlapping."""
    older, newer = Transactor(cluster, "older", is_older=True), Transactor(cluster, "newer")
    for turn, (kept, undone) in enumerate(((older, newer), (newer, older))):
        transact(undone, "aborted", 1000 + turn)
        transact(kept, f"committed {life}", 10 * life + turn)
        kept.finish(COMMIT)
        undone.finish(ABORT)


def stop_with_a_transaction_open(cluster: Cluster) -> None:
    till = Transactor(cluster, "unfinished", timeout_ms=OPEN_TRANSACTION_MS)
    transact(till, "committed", 100)
    till.finish(COMMIT)
    transact(till, "open", 1000)
    payments = await_topic(cluster, "payments").partition(0)
    payments.write("behind")
    assert read_committed(payments)[-1] == "unfinished committed"
    cluster.terminate(1)
    last = list(batches_in(cluster[1].stored_bytes("payments", 0)))[-1]
    assert not last.is_marker, "the transaction timed out before the node stopped"


def add_what_its_timeout_leaves(cluster: Cluster, seen: dict[str, Any]) -> None:
    """All else is to stay as it was seen before the node stopped."""
    after = observe(cluster.start())
    payments = await_topic(cluster, "payments").partition(0)
    assert read_committed(payments)[-2:] == ["unfinished committed", "behind"]
    assert after["groups"]["unfinished"]["offsets"] == {"orders-0": 100}
    seen["topics"]["payments"] = after["topics"]["payments"]
    for kind in ("groups", "transactions"):
        seen[kind]["unfinished"] = after[kind]["unfinished"]
    assert after == seen


def fill(cluster: Cluster) -> dict[str, Any]:
    # Segments of this size have an index.
    settings = {"retention.ms": -1, "internal.segment.bytes": 70_000}
    orders = create_topic(cluster, "orders", partitions=2, config=settings)
    compressed = create_topic(cluster, "compressed", config={"max.message.bytes": 2_000_000})
    payments = create_topic(cluster, "payments", partitions=2)
    create_topic(cluster, "empty")
    deleted = create_partition(cluster, 1)
    deleted.write("deleted")
    assert not admin.try_delete(cluster, deleted.topic.name).error_code

    for life, end in enumerate((cluster.terminate, cluster.kill, None)):
        for partition in orders.partitions():
            write(partition, [f"{life}-{n}:{n:0100}" for n in range(400)])
        for codec in CODECS:
            write(compressed.partition(0), [f"{codec}:{n:0100}" for n in range(20)], codec)
        end_transactions(cluster, life)
        if end:
            end(1)
            cluster.start()
            orders.await_full_isr()
            compressed.await_full_isr()
            payments.await_full_isr()

    for partition in payments.partitions():
        committed = [f"{name} committed {life}" for life in range(3) for name in ("older", "newer")]
        assert read_committed(partition) == committed
    compact_a_topic(cluster)
    trim_a_topic(cluster)
    commit_offsets(cluster)
    set_live(cluster, "", config={"log.retention.bytes": 10**12})
    set_live(cluster, "1", config={"log.segment.bytes": 10**8})
    operate(cluster, "configs --alter --user alice --add-config SCRAM-SHA-512=[password=stored]")
    operate(cluster, "configs --alter --user alice --add-config producer_byte_rate=1000000")
    prefix = "--resource-pattern-type prefixed"
    operate(cluster, f"acls --add --allow-principal User:alice --producer --topic ord {prefix}")
    operate(cluster, "acls --add --deny-principal User:* --deny-host 10.0.0.1 --group '*'")
    operate(cluster, "cluster drain 1", NO)
    retry = write_a_batch_to_send_again(cluster, orders.partition(0))
    return {"seen": observe(cluster), "history": history(cluster), "retry": retry}


def main(name: str) -> None:
    archive = STORED / f"{name}.tar.gz"
    if archive.exists():
        sys.exit(f"{archive} exists, and stored data is never made again; choose another name")
    with Sandbox() as sandbox:
        cluster = timeless_node(sandbox)
        # So that the controller's log has a snapshot as well as entries.
        cluster[1].configure({"metadata.log.max.records.between.snapshots": 20})
        expected = fill(cluster.start())
        stop_with_a_transaction_open(cluster)
        packed = sandbox.directory / archive.name
        owner = ["--owner=0", "--group=0", "--numeric-owner"]
        output_of(["tar", *owner, "--sort=name", "-czf", packed, "-C", cluster[1].data_dir, "."])
        add_what_its_timeout_leaves(cluster, expected["seen"])
        shutil.copyfile(packed, archive)
    text = json.dumps(expected, indent=1, sort_keys=True)
    (STORED / f"{name}.json").write_text(text + "\n")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
