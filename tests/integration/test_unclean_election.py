"""Only a replica that missed acknowledged writes is left."""

import pytest
from harness import admin
from harness.admin import Election
from harness.batches import batch_of
from harness.cluster import Cluster
from harness.errors import Error
from harness.partition import NO_LEADER, Partition
from harness.topic import create_partition
from harness.waiting import assert_stays, wait_for_value


@pytest.fixture
def orders(cluster: Cluster) -> Partition:
    """Brokers 1 and 2 are dead. Broker 3 is back, and has only the first of three records."""
    orders = create_partition(cluster, 1, 2, 3, config={"min.insync.replicas": 2})
    orders.write("everywhere")
    cluster.kill(3)
    orders.await_state(leader=1, isr={1, 2})
    orders.write("missed by broker 3")
    orders.write("also missed")
    cluster.kill(1, 2)
    cluster.start(3)
    orders.await_state(leader=NO_LEADER)
    return orders


def test_the_partition_stays_offline_until_the_full_logs_return(
    cluster: Cluster, orders: Partition
) -> None:
    assert_stays("the leader", lambda: orders.state().leader, NO_LEADER)
    refused = orders.produce(batch_of("refused"), acks=1, via=cluster[3])
    assert refused.error_code == Error.NOT_LEADER_OR_FOLLOWER
    (listed,) = cluster.call("Metadata", topics=[{"name": orders.topic.name}]).topics
    assert listed.partitions[0].error_code == Error.LEADER_NOT_AVAILABLE

    cluster.start(1, 2)

    orders.topic.await_identical_replicas()
    wait_for_value("the records", orders.read, ["everywhere", "missed by broker 3", "also missed"])


def test_turning_unclean_election_on_elects_it_and_the_others_truncate(
    cluster: Cluster, orders: Partition
) -> None:
    orders.topic.configure({"unclean.leader.election.enable": "true"})
    orders.await_state(leader=3, isr={3})
    orders.write("the new history", acks=1)

    cluster.start(1, 2)

    orders.topic.await_identical_replicas()
    assert orders.stored_on(1) == orders.stored_on(2) == ["everywhere", "the new history"]
    wait_for_value("the visible records", orders.read, ["everywhere", "the new history"])


def test_an_operator_can_force_the_election_whatever_the_setting(
    cluster: Cluster, orders: Partition
) -> None:
    forced = admin.try_elect(cluster, orders.topic.name, Election.UNCLEAN)

    assert forced.error_code == Error.NONE
    orders.await_state(leader=3, isr={3})
    cluster.start(1, 2)
    orders.topic.await_identical_replicas()
    assert orders.stored_on(1) == ["everywhere"]
