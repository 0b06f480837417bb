"""Taking nodes out of service and bringing them back: status, can-stop, drain and recover."""

import pytest
from harness.clients import JAVA, LIBRDKAFKA, Client
from harness.cluster import THREE_COMBINED, THREE_CONTROLLERS, Cluster
from harness.operating import NO, ask, command_for, operate
from harness.partition import NO_LEADER
from harness.sandbox import Sandbox
from harness.stream import Stream
from harness.topic import create_partition, create_topic
from harness.waiting import assert_stays, wait_for


def test_status_names_what_is_wrong(cluster: Cluster) -> None:
    orders = create_partition(cluster, 1, 2, 3)
    assert "is healthy" in operate(cluster, "cluster status")

    cluster.kill(3)
    orders.await_state(isr={1, 2})
    status = ask(cluster, "cluster status")
    assert status["summary"] == "broker 3 is down; 1 partition is under-replicated"
    assert (status["health"], status["controllers"]["active"]) == ("degraded", 100)
    assert [broker["state"] for broker in status["brokers"]] == ["active", "active", "fenced"]

    cluster.kill(2)
    orders.await_state(isr={1})
    said = operate(cluster, "cluster status")
    assert "is critical: 1 partition is below min ISR" in said
    assert f"{orders.topic.name}-0" in said

    cluster.kill(100)
    wait_for("the news", lambda: "no controller is active" in operate(cluster, "cluster status"))
    assert "no controller is active" in operate(cluster, "cluster can-stop 3", NO)


def test_can_stop_guards_partitions_and_the_quorum(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, THREE_CONTROLLERS, {"broker.session.timeout.ms": 600_000}).start()
    name = create_partition(cluster, 1, 2, 3).topic.name
    standby, other = sorted({100, 101, 102} - {cluster.active_controller().id})

    assert operate(cluster, f"cluster can-stop 1,{standby} --wait 20").startswith("Yes")
    said = operate(cluster, "cluster can-stop 1,2", NO)
    assert f"{name}-0 would have 1 in sync, and min ISR is 2" in said
    assert "1 of 3 controllers" in operate(cluster, "cluster can-stop 100,101", NO)
    assert "node 9 is neither" in operate(cluster, "cluster can-stop 9", status=1)

    # Neither has been noticed by the cluster yet.
    cluster[standby].freeze()
    assert ask(cluster, f"cluster can-stop {other}", NO)["quorum"]
    cluster[3].freeze()
    (blocker,) = ask(cluster, "cluster can-stop 1", NO)["partitions"]
    assert (blocker["isr"], blocker["left"]) == ([1, 2, 3], [2])


def test_can_stop_waits_for_its_only_bootstrap_broker_to_return(cluster: Cluster) -> None:
    create_partition(cluster, 1, 2, 3)
    command = [*command_for(cluster, "cluster can-stop 2 --wait 60")[:-1], cluster[1].address]
    cluster.terminate(1)
    waiting = cluster.sandbox.spawn("can-stop", command)
    waiting.expect_exit()
    wait_for("a failed try", lambda: "still waiting" in waiting.log())

    cluster.start(1)

    assert waiting.await_exit() == 0


def test_a_drained_broker_leads_only_what_no_other_can(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, settings={"leader.imbalance.check.interval.seconds": 1}).start()
    orders = create_topic(cluster, partitions=6, replication_factor=3)
    lonely = create_partition(cluster, 2)
    before = orders.states()

    assert ask(cluster, "cluster drain 2 --dry-run", NO)["handed_over"] == 2
    assert orders.states() == before
    assert f"{lonely.topic.name}-0" in operate(cluster, "cluster drain 2", NO)

    cluster.terminate(2)
    cluster.start(2)
    orders.await_full_isr()
    assert_stays("its lead", lambda: any(s.leader == 2 for s in orders.states()), False, 1.5)

    assert ask(cluster, "cluster undrain 2")["leaders"] == 3
    assert "not registered" in operate(cluster, "cluster drain 7", status=1)


@pytest.mark.parametrize(
    "client", [LIBRDKAFKA, pytest.param(JAVA, marks=pytest.mark.slow)], ids=str
)
def test_a_rolling_restart_fails_no_write_and_leaders_return(
    sandbox: Sandbox, client: Client
) -> None:
    # One of the two runs waits for the default interval.
    hurry = {"leader.imbalance.check.interval.seconds": 1} if client is LIBRDKAFKA else {}
    cluster = Cluster(sandbox, THREE_COMBINED, hurry).start()
    orders = create_topic(cluster, partitions=6, replication_factor=3)
    stream = Stream(orders, client)

    for node in cluster.nodes:
        stream.await_progress()
        operate(cluster, f"cluster can-stop {node} --wait 30")
        cluster.terminate(node)
        stream.await_progress()
        cluster.start(node)

    stream.await_progress()
    stream.finish_and_audit()
    wait_for(
        "leadership to return",
        orders.states,
        lambda states: all(state.leader == state.replicas[0] for state in states),
        seconds=60,
    )


def test_recover_shows_each_loss_and_elects_only_when_told(cluster: Cluster) -> None:
    orders = create_partition(cluster, 1, 2, 3, config={"min.insync.replicas": 1})
    line = f"cluster recover --topic {orders.topic.name} --partition 0"
    assert "is not offline" in operate(cluster, line, status=1)
    for leaving, isr, values in ((2, {1, 3}, "a"), (3, {1}, "bc")):
        orders.write(*values)
        cluster.terminate(leaving)
        orders.await_state(isr=isr)
    orders.write("only on broker 1")
    cluster.kill(1)
    cluster.start(2, 3)
    orders.await_state(leader=NO_LEADER)

    report = ask(cluster, line)
    choices = [(c["broker"], c["end"], c["others_lost"]) for c in report["choices"]]
    assert choices == [(3, 3, 0), (2, 1, 2), (1, None, None)]
    assert report["worth_waiting_for"] == [1]
    assert "run this again with --broker 3" in operate(cluster, line)
    assert "no replica of it that is alive" in operate(cluster, f"{line} --broker 1", status=1)
    assert orders.state().leader == NO_LEADER

    operate(cluster, f"{line} --broker 3")

    orders.await_state(leader=3, isr={2, 3})
    assert orders.read() == ["a", "b", "c"]
    assert "an operator chose it" in operate(cluster, "explain")
