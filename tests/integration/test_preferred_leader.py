"""Leadership goes back to a partition's first replica."""

from harness import admin
from harness.admin import Election, only
from harness.batches import batch_of
from harness.cluster import Cluster
from harness.errors import Error
from harness.node import Settings
from harness.sandbox import Sandbox
from harness.stream import Stream
from harness.topic import create_partition
from harness.waiting import assert_stays

CHECK_EVERY_SECOND = {"leader.imbalance.check.interval.seconds": 1}


def test_it_returns_by_itself_under_a_flow_of_writes(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, settings=CHECK_EVERY_SECOND).start()
    orders = create_partition(cluster, 1, 2, 3)
    stream = Stream(orders.topic)
    stream.await_progress()

    cluster.kill(1)
    orders.await_state(leader=2, isr={2, 3})
    cluster.start(1)

    orders.await_state(leader=1, isr={1, 2, 3})
    stream.await_progress()
    stream.finish_and_audit()


def test_with_rebalancing_off_it_returns_only_on_request(sandbox: Sandbox) -> None:
    settings: Settings = {**CHECK_EVERY_SECOND, "auto.leader.rebalance.enable": "false"}
    cluster = Cluster(sandbox, settings=settings).start()
    orders = create_partition(cluster, 1, 2, 3)

    def elect() -> object:
        return admin.try_elect(cluster, orders.topic.name, Election.PREFERRED).error_code

    assert elect() == Error.ELECTION_NOT_NEEDED
    cluster.kill(1)
    orders.await_state(leader=2, isr={2, 3})
    assert elect() == Error.PREFERRED_LEADER_NOT_AVAILABLE
    cluster.start(1)
    before = orders.await_state(leader=2, isr={1, 2, 3})
    assert_stays("the leader", lambda: orders.state().leader, 2, seconds=2)

    assert elect() == Error.NONE

    assert orders.await_state(leader=1).leader_epoch > before.leader_epoch
    deposed = orders.produce(batch_of("too late"), via=cluster[2])
    assert deposed.error_code == Error.NOT_LEADER_OR_FOLLOWER


def test_an_election_for_all_partitions_reports_only_those_that_needed_one(
    cluster: Cluster,
) -> None:
    displaced = create_partition(cluster, 1, 2, 3)
    create_partition(cluster, 2, 3, 1)
    cluster.terminate(1)
    cluster.start(1)
    displaced.await_state(leader=2, isr={1, 2, 3})

    reply = cluster.call("ElectLeaders", election_type=Election.PREFERRED, topic_partitions=None)

    elected = only([topic for topic in reply.replica_election_results if topic.partition_result])
    assert elected.topic == displaced.topic.name
    assert only(elected.partition_result).error_code == Error.NONE
    displaced.await_state(leader=1)
