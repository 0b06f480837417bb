"""A leader that still sends heartbeats but cannot do its work gives way to its followers."""

import re

import pytest
from harness.cluster import Cluster
from harness.faulty_disk import FaultyDisk
from harness.partition import Partition
from harness.relay import Relay
from harness.sandbox import Sandbox
from harness.stream import Stream
from harness.topic import create_partition
from harness.waiting import wait_for

# In each, the other limit is too far off to be what ends a wait.
BY_TIMEOUT = {"leader.handover.timeout.ms": 500, "replica.lag.time.max.ms": 600_000}
BY_LAG_TIME = {"leader.handover.timeout.ms": 600_000, "replica.lag.time.max.ms": 3000}


def await_handover(orders: Partition) -> None:
    cluster = orders.topic.cluster
    # Broker 1 may be unable to answer.
    state = wait_for(
        "another leader", lambda: orders.topic.states(via=cluster[2])[0], lambda s: s.leader != 1
    )
    assert (state.leader, state.isr) == (2, {2, 3})


def assert_followers_never_left(orders: Partition) -> None:
    log = orders.topic.cluster[100].process.log()
    isrs = re.findall(r"ISR \[[\d, ]*\] -> \[([\d, ]*)\]", log)
    assert isrs and all("2" in isr and "3" in isr for isr in isrs), log


@pytest.mark.parametrize(
    ("fault", "config", "settings"),
    [
        pytest.param("stall-writes", {}, BY_TIMEOUT, id="writes"),
        pytest.param("stall-writes", {}, BY_LAG_TIME, id="writes-by-lag-time"),
        pytest.param("stall-syncs", {"flush.messages": 1}, BY_TIMEOUT, id="syncs"),
    ],
)
def test_a_leader_whose_disk_stalls(sandbox: Sandbox, fault, config, settings) -> None:
    cluster = Cluster(sandbox, settings=settings)
    disk = FaultyDisk(cluster[1])
    orders = create_partition(cluster.start(), 1, 2, 3, config=config)
    stream = Stream(orders.topic)
    stream.await_progress()

    disk.begin(fault)

    await_handover(orders)
    disk.end(fault)
    orders.topic.await_full_isr()
    stream.await_progress()
    stream.finish_and_audit()
    orders.topic.await_identical_replicas()
    assert_followers_never_left(orders)


@pytest.mark.parametrize("settings", [BY_TIMEOUT, BY_LAG_TIME], ids=["by-timeout", "by-lag-time"])
def test_a_leader_whom_its_followers_cannot_reach(sandbox: Sandbox, settings) -> None:
    cluster = Cluster(sandbox, settings=settings)
    way_to_1 = Relay(sandbox, cluster[1])
    orders = create_partition(cluster.start(), 1, 2, 3)
    stream = Stream(orders.topic)
    stream.await_progress()

    way_to_1.hold()

    wait_for("another leader", orders.state, lambda state: state.leader != 1)
    stream.await_progress()
    way_to_1.release()
    orders.topic.await_full_isr()
    stream.finish_and_audit()
    orders.topic.await_identical_replicas()
    assert_followers_never_left(orders)
