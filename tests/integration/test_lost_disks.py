"""Nodes come back with less than they had, and the cluster keeps all that is left anywhere."""

import os
import shutil

import pytest
from harness.cluster import THREE_COMBINED, THREE_CONTROLLERS, Cluster
from harness.damage import flip_bit, place_of
from harness.node import Node
from harness.sandbox import Sandbox
from harness.topic import create_partition
from harness.waiting import assert_stays, wait_for_value

VALUES = [f"order {n}" for n in range(10)]


@pytest.mark.parametrize("kept", [(8, 5, 2), (2, 8, 5), (5, 2, 8)], ids=str)
def test_every_replica_loses_a_different_tail(cluster: Cluster, kept: tuple[int, ...]) -> None:
    orders = create_partition(cluster, 1, 2, 3)
    for value in VALUES:
        orders.write(value)
    cluster.kill(100, 1, 2, 3)
    for broker, count in enumerate(kept, start=1):
        segment, position = place_of(cluster[broker], orders.topic.name, count)
        os.truncate(segment, position + 20)

    cluster.start()

    orders.topic.await_identical_replicas()
    wait_for_value("the visible records", orders.read, VALUES[: max(kept)])
    cluster[100].await_log(rf"(?i)warn.*{orders.topic.name}-0.*may be lost")


def test_a_wiped_leader_refills_and_can_lead_again(cluster: Cluster) -> None:
    orders = create_partition(cluster, 1, 2, 3, config={"internal.segment.bytes": 300})
    for value in VALUES:
        orders.write(value)
    cluster.kill(1)
    shutil.rmtree(cluster[1].data_dir)

    cluster.start(1)

    orders.topic.await_identical_replicas()
    cluster.terminate(2)
    orders.await_state(leader=1, isr={1, 3})
    wait_for_value("the visible records", orders.read, VALUES)


def wipe(node: Node) -> None:
    shutil.rmtree(node.data_dir)


def damage_quorum_file(node: Node) -> None:
    flip_bit(node.data_dir / "quorum", 20)


@pytest.mark.parametrize("harm", [wipe, damage_quorum_file])
def test_a_controller_that_lost_its_log_does_not_help_a_stale_one_to_win(
    sandbox: Sandbox, harm
) -> None:
    quick = {"controller.quorum.election.timeout.ms": 200}
    cluster = Cluster(sandbox, THREE_CONTROLLERS, quick).start()
    cluster.kill(102)
    orders = create_partition(cluster, 1, 2, 3)
    cluster.kill(100, 101)
    harm(cluster[101])

    # These two are a majority, and neither knows of the topic.
    cluster.start(101, 102)
    assert_stays(
        "the epochs in which they took over",
        lambda: [cluster[n].last_controller_epoch() for n in (101, 102)],
        [-1, -1],
    )

    cluster.start(100)
    cluster[101].await_log("(?s)not vote.*votes again")
    cluster.kill(100)
    orders.topic.configure({"retention.ms": 86_400_000})


@pytest.mark.parametrize("harm", [wipe, damage_quorum_file])
def test_a_combined_node_rejoins_in_both_roles(sandbox: Sandbox, harm) -> None:
    cluster = Cluster(sandbox, THREE_COMBINED).start()
    orders = create_partition(cluster, 1, 2, 3)
    orders.write("before")
    cluster.kill(1)
    harm(cluster[1])

    cluster.start(1)

    cluster[1].await_log("(?s)not vote.*votes again")
    orders.topic.await_identical_replicas()
    cluster.kill(2)
    orders.topic.await_isr_without(2)
    orders.write("after")
    assert orders.read() == ["before", "after"]
