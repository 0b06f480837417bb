"""`/metrics`, the health checks, and the alerts and dashboard that are built on them."""

import json
import re

from harness.cluster import THREE_CONTROLLERS, Cluster
from harness.damage import flip_bit, place_of
from harness.operating import NO, operate
from harness.paths import ROOT, TOOLS
from harness.process import output_of
from harness.sandbox import Sandbox
from harness.topic import create_partition
from harness.waiting import wait_for, wait_for_value
from harness.web import Web, serve_http

MONITORING = ROOT / "monitoring"
PROMTOOL = TOOLS / "prometheus/usr/bin/promtool"
AWKWARD_GROUP = 'a"b\\c\nd{e}'


def commit_start(cluster: Cluster, group: str, topic: str) -> None:
    flags = f"--group '{group}' --topic {topic} --to-earliest --execute"
    operate(cluster, f"groups --reset-offsets {flags}")


def total(webs: dict[int, Web], name: str, **labels: str | int) -> float:
    return sum(web.metric(name, **labels) or 0 for web in webs.values())


def test_promtool_accepts_every_metric_and_the_docs_alerts_and_dashboard_match(
    sandbox: Sandbox,
) -> None:
    cluster = Cluster(sandbox)
    webs = serve_http(cluster)
    orders = create_partition(cluster.start(), 1, 2, 3)
    orders.write("a", "b", "c")
    commit_start(cluster, AWKWARD_GROUP, orders.topic.name)
    wait_for_value("the lag", lambda: total(webs, "consumer_lag_records"), 3)

    pages = [web.request("/metrics").text for web in webs.values()]
    for page in pages:
        output_of([PROMTOOL, "check", "metrics"], page)
    assert r'group="a\"b\\c\nd{e}"' in "".join(pages)
    assert "partition=" not in webs[1].request("/metrics?partitions=false").text

    served = set(re.findall(r"# TYPE paceline_(\w+)", "".join(pages)))
    table = (ROOT / "docs/metrics.md").read_text()
    assert set(re.findall(r"^\| `(\w+)`", table, re.MULTILINE)) == served
    for file in ("alerts.yml", "grafana.json"):
        used = re.findall(r"paceline_(\w+)", (MONITORING / file).read_text())
        assert {name.removesuffix("_bucket") for name in used} <= served


def test_the_alerts_fire_when_they_should() -> None:
    assert "SUCCESS" in output_of([PROMTOOL, "test", "rules", MONITORING / "alerts_test.yml"])
    rules = re.findall(r"alert: (\w+)", (MONITORING / "alerts.yml").read_text())
    assert set(
        re.findall(r"Paceline[A-Z]\w+", (MONITORING / "alerts_test.yml").read_text())
    ) == set(rules)


def test_the_dashboard_has_valid_queries(sandbox: Sandbox) -> None:
    panels = json.loads((MONITORING / "grafana.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel["targets"]]
    rules = [
        {"record": f"query{n}", "expr": q.replace("$__rate_interval", "5m")}
        for n, q in enumerate(queries)
    ]
    file = sandbox.directory / "queries.yml"
    file.write_text(json.dumps({"groups": [{"name": "dashboard", "rules": rules}]}))

    assert f"{len(queries)} rules found" in output_of([PROMTOOL, "check", "rules", file])


def test_the_metrics_follow_a_partition_from_lagging_to_offline(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, settings={"broker.session.timeout.ms": 600_000})
    webs = serve_http(cluster)
    leader, controller = webs[1], webs[100]
    orders = create_partition(cluster.start(), 1, 2, 3)
    orders.write("x" * 5000)

    def troubles() -> list[float | None]:
        kinds = ("under_replicated", "at_min_isr", "under_min_isr")
        return [leader.metric(f"{kind}_partitions") for kind in kinds]

    cluster[3].freeze()
    orders.write("y" * 5000, "z" * 5000, acks=1)
    wait_for("a lag in time", lambda: leader.metric("follower_lag_seconds", follower=3))
    assert leader.metric("follower_lag_records", follower=3) == 2
    assert 10_000 < (leader.metric("follower_lag_bytes", follower=3) or 0) < 10_200
    assert leader.metric("partition_high_watermark") == 1
    assert leader.metric("produced_records_total") == 3
    assert leader.metric("request_duration_seconds_count", request="Produce") == 2
    assert troubles() == [0, 0, 0]

    cluster.kill(3)
    wait_for_value("the partitions in trouble", troubles, [1, 1, 0])
    assert controller.metric("cluster_isr_shrinks_total", cause="broker_died") == 1
    cluster.terminate(2)
    wait_for_value("the partitions in trouble", troubles, [1, 0, 1])
    assert controller.metric("cluster_isr_shrinks_total", cause="broker_stopping") == 1
    cluster.kill(1)
    wait_for_value("offline partitions", lambda: controller.metric("cluster_offline_partitions"), 1)

    cluster.start(3)
    assert controller.metric("cluster_unclean_elections_total") == 0
    operate(cluster, f"cluster recover --topic {orders.topic.name} --partition 0 --broker 3")
    assert controller.metric("cluster_unclean_elections_total") == 1
    wait_for("a lag in time", lambda: webs[3].metric("follower_max_lag_seconds", follower=1))
    assert webs[3].metric("follower_max_lag_records", follower=1) is None


def test_a_repair_is_counted(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox)
    webs = serve_http(cluster)
    orders = create_partition(cluster.start(), 1, 2, 3)
    orders.write("x" * 1000)
    flip_bit(place_of(cluster[2], orders.topic.name, 0).segment, 500)

    operate(cluster, "verify", NO)

    wait_for_value("the repairs", lambda: webs[2].metric("repairs_total"), 1)
    assert webs[2].metric("damage_found_total") == 1


def test_a_broker_is_ready_once_it_is_back_in_its_isrs(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, settings={"broker.session.timeout.ms": 600_000})
    webs = serve_http(cluster)
    cluster[3].launch()
    wait_for_value("its health", lambda: webs[3].request("/healthz").status, 200)
    assert webs[3].request("/readyz").status == 503

    orders = create_partition(cluster.start(1, 2, 100), 1, 2, 3)
    cluster.terminate(3)
    orders.write("missed")
    cluster[1].freeze()
    cluster.start(3)
    assert "outside the ISR of 1 partition" in webs[3].request("/readyz").json["error"]

    cluster[1].thaw()
    wait_for(
        "all to be ready", lambda: all(w.request("/readyz").status == 200 for w in webs.values())
    )


def test_a_lone_voter_is_not_ready_and_shows_no_counter_lower_than_before(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, THREE_CONTROLLERS)
    voter = serve_http(cluster)[100]
    create_partition(cluster.start(), 1, 2, 3)
    cluster.kill(3)
    wait_for_value("the shrink", lambda: voter.metric("cluster_isr_shrinks_total"), 1)

    cluster.kill(100, 101, 102)
    cluster[100].launch()
    wait_for_value("its health", lambda: voter.request("/healthz").status, 200)
    assert [voter.request(path).status for path in ("/readyz", "/metrics")] == [503, 503]

    cluster[101].launch()
    wait_for_value("its readiness", lambda: voter.request("/readyz").status, 200)
    assert voter.metric("cluster_isr_shrinks_total") == 1
