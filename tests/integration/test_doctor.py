"""`paceline doctor` finds each risk, and its remedies mend them."""

import shlex

import pytest
from harness.admin import Config
from harness.cluster import THREE_CONTROLLERS, Cluster, Layout
from harness.operating import NO, ask, operate
from harness.paths import PACELINE
from harness.process import output_of
from harness.sandbox import Sandbox
from harness.topic import create_partition
from harness.waiting import wait_for

MIN_ISR = "min.insync.replicas"


def findings(cluster: Cluster, flags: str = "", status: int = NO) -> dict[str, dict[str, str]]:
    return {f["check"]: f for f in ask(cluster, f"doctor --strict {flags}", status)["findings"]}


def follow(remedy: str) -> None:
    for line in remedy.split(" && "):
        program, *arguments = shlex.split(line)
        assert program == "paceline"
        output_of([PACELINE, *arguments])


@pytest.mark.parametrize(
    ("check", "replicas", "config", "survives"),
    [
        ("replication_factor_one", (1,), {}, (0, 0)),
        ("min_isr_one", (1, 2, 3), {MIN_ISR: 1}, (0, 2)),
        ("min_isr_one", (1, 2), {MIN_ISR: 1}, (0, 1)),
        ("min_isr_equals_replicas", (1, 2, 3), {MIN_ISR: 3}, (2, 0)),
        ("min_isr_equals_replicas", (1, 2), {MIN_ISR: 2}, (1, 0)),
        ("unclean_election", (1, 2, 3), {"unclean.leader.election.enable": "true"}, (1, 1)),
    ],
)
def test_a_risky_topic_is_flagged_and_its_remedy_mends_it(
    shared_cluster: Cluster,
    check: str,
    replicas: tuple[int, ...],
    config: Config,
    survives: tuple[int, int],
) -> None:
    orders = create_partition(shared_cluster, *replicas, config=config)
    orders.write("kept")
    line = f"doctor --strict --topic {orders.topic.name}"

    report = ask(shared_cluster, line, NO)
    (finding,) = report["findings"]
    assert finding["check"] == check
    assert tuple(report["topics"][0]["brokers"].values()) == survives
    assert finding["remedy"] in operate(shared_cluster, line, NO)
    follow(finding["remedy"])

    report = ask(shared_cluster, line)
    assert report["findings"] == []
    assert report["topics"][0]["brokers"] == {"without_loss": 1, "without_stopping_writes": 1}
    assert orders.read() == ["kept"]


def test_a_weak_producer_is_named_and_only_strict_fails_for_it(shared_cluster: Cluster) -> None:
    orders = create_partition(shared_cluster, 1, 2, 3)
    flags = f"--topic {orders.topic.name}"
    orders.write("hasty", acks=1)

    assert "acks=1" in findings(shared_cluster, flags)["weak_acks"]["problem"]
    assert "warning" in operate(shared_cluster, f"doctor {flags}", status=0)


def test_replicas_that_share_a_rack_are_spread(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, Layout(brokers=(1, 2, 3, 4), controllers=(1,)))
    for broker, rack in enumerate("aabc", start=1):
        cluster[broker].configure({"broker.rack": rack})
    create_partition(cluster.start(), 1, 2, 3)

    assert tuple(ask(cluster, "doctor")["topics"][0]["racks"].values()) == (0, 0)
    follow(findings(cluster)["shared_rack"]["remedy"])

    assert tuple(ask(cluster, "doctor")["topics"][0]["racks"].values()) == (1, 1)
    assert set(findings(cluster, status=0)) == {"few_controllers"}
    remedy = findings(cluster, status=0)["few_controllers"]["remedy"]
    assert "paceline controllers grow FILE" in remedy


def test_a_short_lag_time_a_flapping_isr_and_an_outage_are_flagged(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, settings={"replica.lag.time.max.ms": 4000}).start()
    orders = create_partition(cluster, 1, 2, 3)
    for _ in range(2):
        cluster.kill(3)
        orders.await_state(isr={1, 2})
        cluster.start(3)
        orders.await_state(isr={1, 2, 3})
    assert set(findings(cluster)) == {"lag_time", "few_controllers"}

    cluster.kill(3)
    orders.await_state(isr={1, 2})

    found = findings(cluster)
    assert "broker 3 left the ISR of partition 0 3 times" in found["flapping_isr"]["problem"]
    assert "lacks broker 3" in found["under_replicated"]["problem"]
    assert ask(cluster, "doctor")["topics"][0]["brokers"]["without_stopping_writes"] == 0


def test_a_dead_voter_and_a_lost_quorum_are_flagged(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, THREE_CONTROLLERS).start()
    active = cluster.active_controller().id
    standby = min({100, 101, 102} - {active})

    cluster.kill(standby)
    wait_for("the news", lambda: f"controller {standby} is down" in operate(cluster, "doctor"))
    assert findings(cluster)["controller_down"]["severity"] == "warning"

    cluster.kill(active)
    wait_for("the news", lambda: "no controller is active" in operate(cluster, "cluster status"))
    assert "critical: cluster: no controller is active" in operate(cluster, "doctor", NO)
