"""Open transactions in the metrics, the HTTP API, `paceline doctor` and `paceline consume`."""

import shutil

from harness.admin import only
from harness.cluster import ONE_NODE, THREE_COMBINED, Cluster
from harness.operating import NO, ask, operate
from harness.sandbox import Sandbox
from harness.topic import await_topic, create_partition
from harness.transactions import ABORT, COMMIT, STATE_TOPIC, Transactor
from harness.waiting import wait_for, wait_for_value
from harness.web import serve_http

SMALL = {"transaction.state.log.num.partitions": 3}


def test_a_transaction_shows_while_it_is_open_and_is_counted_afterwards(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, THREE_COMBINED, SMALL)
    webs = serve_http(cluster)
    orders = create_partition(cluster.start(), 2, 3, 1)
    where = f"topic={orders.topic.name}&partition=0"
    till = Transactor(cluster, "till")
    for value, ending in (("paid", COMMIT), ("void", ABORT)):
        till.write(orders, value)
        till.finish(ending)
    till.write(orders, "open")
    orders.write("behind")

    def total(name: str, **labels: str) -> float:
        return sum(web.metric(name, **labels) or 0 for web in webs.values())

    def consume(level: str, count: int) -> list[str]:
        flags = f"--from-beginning --isolation-level {level} --max-messages {count}"
        return operate(cluster, f"consume --topic {orders.topic.name} {flags}").split()

    listed = only(webs[1].get("/api/transactions")["transactions"])
    assert (listed["id"], listed["producer"], listed["state"]) == ("till", till.id, "Ongoing")
    assert listed["partitions"] == [
        {"topic": orders.topic.name, "partition": 0, "first_offset": 4, "high_watermark": 6}
    ]
    partition = webs[1].get(f"/api/partition?{where}")
    assert (partition["stable_offset"], partition["open_transactions"]) == (4, 1)
    records = webs[1].get(f"/api/records?{where}")["records"]
    assert [(r["value"]["text"], r.get("transaction")) for r in records] == [
        ("paid", "committed"),
        ("void", "aborted"),
        ("open", "unstable"),
        ("behind", None),
    ]
    assert total("open_transactions") == 1
    assert total("partition_stable_offset", topic=orders.topic.name) == 4
    wait_for("an age", lambda: webs[2].metric("oldest_transaction_seconds"))
    assert consume("read_uncommitted", 4) == ["paid", "void", "open", "behind"]

    till.finish(ABORT)

    assert consume("read_committed", 2) == ["paid", "behind"]
    assert total("open_transactions") == total("oldest_transaction_seconds") == 0
    assert total("transactions_total", outcome="committed") == 1
    assert total("transactions_total", outcome="aborted") == 2
    wait_for_value("open transactions", lambda: webs[1].get("/api/transactions")["total"], 0)
    assert "--isolation-level" in operate(cluster, "consume --topic any --isolation-level all", 1)


def test_the_doctor_tells_a_hung_transaction_from_one_that_is_only_open(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, ONE_NODE, SMALL)
    web = serve_http(cluster)[1]
    orders = create_partition(cluster.start(), 1)
    orders.write("paid")
    Transactor(cluster).write(orders, "hung")
    cluster.terminate(1)
    for log in cluster[1].data_dir.glob(f"{STATE_TOPIC}-*"):
        shutil.rmtree(log)
    cluster.start()
    await_topic(cluster, orders.topic.name)
    Transactor(cluster).write(orders, "open")

    def hung() -> list[dict[str, str]]:
        findings = ask(cluster, "doctor", NO)["findings"]
        return [finding for finding in findings if finding["check"] == "hung_transaction"]

    listed = wait_for(
        "both to be old enough to judge",
        lambda: web.get("/api/transactions")["transactions"],
        lambda both: len(both) == 2 and both[1]["age_ms"] > 3000,
    )

    assert [transaction["state"] for transaction in listed] == ["Hung", "Ongoing"]
    assert only(hung())["remedy"].endswith(f"{orders.topic.name} --partition 0 --start-offset 1")
