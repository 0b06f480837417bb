"""SIGTERM hands over leadership and exits with status 0, which `Cluster.terminate` checks."""

import pytest
from harness.cluster import ONE_NODE, SEPARATE_CONTROLLER, THREE_COMBINED, Cluster, Layout
from harness.sandbox import Sandbox
from harness.stream import Stream
from harness.topic import create_partition, create_topic
from harness.waiting import wait_for_value


@pytest.mark.parametrize(
    "layout", [SEPARATE_CONTROLLER, THREE_COMBINED], ids=["separate", "combined"]
)
def test_a_rolling_restart_loses_nothing(sandbox: Sandbox, layout: Layout) -> None:
    cluster = Cluster(sandbox, layout).start()
    orders = create_topic(cluster, partitions=6, replication_factor=3)
    stream = Stream(orders)

    for node in cluster.nodes:
        stream.await_progress()
        cluster.terminate(node)
        cluster.start(node)
        orders.await_full_isr()

    stream.await_progress()
    stream.finish_and_audit()
    orders.await_identical_replicas()


def test_the_others_know_the_new_leader_before_the_old_one_exits(cluster: Cluster) -> None:
    orders = create_partition(cluster, 1, 2, 3)

    cluster.terminate(1)

    for survivor in cluster.running_brokers:
        (state,) = orders.topic.states(via=survivor)
        assert (state.leader, set(state.isr)) == (2, {2, 3})


def test_a_replica_that_stopped_cleanly_leads_again_without_the_others(cluster: Cluster) -> None:
    orders = create_partition(cluster, 1, 2, 3, config={"min.insync.replicas": 2})
    orders.write("committed")
    for broker in (3, 2, 1):
        cluster.terminate(broker)

    cluster.start(1)

    orders.await_state(leader=1, isr={1})
    wait_for_value("the visible records", orders.read, ["committed"])


def test_a_one_node_cluster_keeps_its_identity_topics_and_records(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, ONE_NODE).start()
    cluster_id = cluster.call("DescribeCluster").cluster_id
    orders = create_partition(cluster, 1)
    orders.write("before")

    cluster.terminate(1)
    cluster.start()

    orders.await_state(leader=1)
    orders.write("after")
    assert orders.read() == ["before", "after"]
    assert cluster.call("DescribeCluster").cluster_id == cluster_id


def test_a_broker_still_exits_when_no_controller_can_take_its_partitions(cluster: Cluster) -> None:
    orders = create_partition(cluster, 1, 2, 3)
    orders.write("committed")
    cluster.kill(100)

    cluster.terminate(1)

    assert orders.stored_on(1) == ["committed"]
