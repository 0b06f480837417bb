"""Growing and shrinking a cluster: rebalance, decommission, wait and cancel."""

from collections import Counter

from harness.cluster import Cluster, Layout
from harness.node import Settings
from harness.operating import NO, ask, command_for, operate
from harness.sandbox import Sandbox
from harness.stream import Stream
from harness.topic import Topic, create_topic
from harness.waiting import wait_for

FOUR_BROKERS = Layout(brokers=(1, 2, 3, 4), controllers=(100, 101, 102))
NO_FENCING = {"broker.session.timeout.ms": 600_000}
VALUES = [f"{n}".ljust(50_000, ".") for n in range(10)]


def grown_cluster(sandbox: Sandbox, settings: Settings | None = None) -> tuple[Cluster, Topic]:
    """Four partitions of 500 kB on brokers 1 to 3, and an empty broker 4."""
    cluster = Cluster(sandbox, FOUR_BROKERS, settings).start(1, 2, 3, *FOUR_BROKERS.controllers)
    orders = create_topic(cluster, partitions=4, replication_factor=3)
    for partition in orders.partitions():
        for value in VALUES:
            partition.write(value)
    return cluster.start(4), orders


def replicas_of(topic: Topic) -> list[tuple[int, ...]]:
    return [state.replicas for state in topic.await_full_isr()]


def test_a_rebalance_does_as_planned_across_a_controller_failover(sandbox: Sandbox) -> None:
    cluster, orders = grown_cluster(sandbox, NO_FENCING)
    expected = replicas_of(orders)

    plan = ask(cluster, "cluster rebalance --dry-run")["plan"]
    assert replicas_of(orders) == expected
    assert sum(len(set(move["to"]) - set(move["from"])) for move in plan) == 3
    for move in plan:
        expected[move["partition"]] = tuple(move["to"])

    # Broker 4 is frozen, and so the job cannot end before the failover, however slow this test is.
    line = "cluster rebalance --at-once 1"
    cluster[4].freeze()
    rebalance = sandbox.spawn("rebalance", command_for(cluster, line))
    rebalance.expect_exit()
    wait_for("the reason", lambda: "is stuck: broker 4" in rebalance.log())
    assert "is running" in operate(cluster, "cluster decommission 1", status=1)
    assert ask(cluster, "cluster status")["operation"]["state"] == "running"
    cluster.kill(cluster.active_controller().id)
    cluster[4].thaw()

    assert rebalance.await_exit() == 0
    assert replicas_of(orders) == expected
    assert Counter(state.leader for state in orders.states()) == {1: 1, 2: 1, 3: 1, 4: 1}
    assert [partition.read() for partition in orders.partitions()] == [VALUES] * 4
    assert "balanced already" in operate(cluster, "cluster rebalance")


def test_stuck_work_says_why_and_can_be_cancelled(sandbox: Sandbox) -> None:
    cluster, orders = grown_cluster(sandbox)
    before = replicas_of(orders)
    operate(cluster, "cluster decommission 1 --throttle 1024 --no-wait")
    waiting = sandbox.spawn("wait", command_for(cluster, "cluster wait"))
    waiting.expect_exit()
    wait_for("the time left", lambda: " left\n" in waiting.log())

    cluster.kill(4)
    wait_for("the reason", lambda: "is stuck: broker 4 is down" in waiting.log())
    assert "is stuck: broker 4 is down" in operate(cluster, "cluster status")
    assert ask(cluster, "cluster cancel")["state"] == "cancelled"

    assert waiting.await_exit() == NO
    assert replicas_of(orders) == before
    assert not ask(cluster, "cluster status")["brokers"][0]["retiring"]
    assert "no rebalance or decommission" in operate(cluster, "cluster cancel", status=1)


def test_a_move_that_was_skipped_is_not_called_done(sandbox: Sandbox) -> None:
    cluster, orders = grown_cluster(sandbox, NO_FENCING)
    operate(cluster, "cluster rebalance --throttle 1024 --at-once 1 --no-wait")
    waiting = sandbox.spawn("wait", command_for(cluster, "cluster wait"))
    waiting.expect_exit()
    wait_for("the first line", lambda: " of " in waiting.log())

    brokers = cluster.running_brokers
    for broker in brokers:
        broker.freeze()
    wait_for("the silence", lambda: "no broker answers" in waiting.log())
    for broker in brokers:
        broker.thaw()
    operate(cluster, f"topics --delete --topic {orders.name}")

    assert waiting.await_exit() == 0
    assert "It skipped" in operate(cluster, "cluster wait")
    report = ask(cluster, "cluster wait")
    assert (report["moves_done"], report["moves_skipped"]) == (0, report["moves"])


def test_a_broker_is_decommissioned_under_load_and_then_forgotten(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, Layout(brokers=(1, 2, 3, 4), controllers=(100,))).start()
    orders = create_topic(cluster, partitions=8, replication_factor=3)
    stream = Stream(orders)
    stream.await_progress()

    assert "Broker 2 is empty" in operate(cluster, "cluster decommission 2")
    cluster.terminate(2)

    stream.await_progress()
    stream.finish_and_audit()
    assert {frozenset(replicas) for replicas in replicas_of(orders)} == {frozenset({1, 3, 4})}
    wait_for(
        "broker 2 to be unregistered",
        lambda: [broker["id"] for broker in ask(cluster, "cluster status")["brokers"]] == [1, 3, 4],
    )
    assert orders.name in operate(cluster, "cluster decommission 3", status=1)
