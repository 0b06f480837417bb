"""A follower that is alive but not fetching. It is frozen, under a session too long to expire."""

import time

from harness.batches import batch_of
from harness.clients import FRANZ_GO
from harness.cluster import Cluster
from harness.errors import Error
from harness.partition import LATEST, produce_outcome
from harness.process import output_of
from harness.sandbox import Sandbox
from harness.topic import create_partition, create_topic
from harness.waiting import assert_stays, wait_for_value

FOREVER_MS = 600_000


def start_cluster(sandbox: Sandbox, lag_ms: int) -> Cluster:
    settings = {"broker.session.timeout.ms": FOREVER_MS, "replica.lag.time.max.ms": lag_ms}
    return Cluster(sandbox, settings=settings).start()


def test_it_is_evicted_after_the_lag_time_and_rejoins(sandbox: Sandbox) -> None:
    cluster = start_cluster(sandbox, lag_ms=2000)
    orders = create_partition(cluster, 1, 2, 3, config={"min.insync.replicas": 2})
    orders.write("replicated")

    cluster[3].freeze()
    frozen_at = time.monotonic()
    orders.write("acknowledged by the eviction")

    # The silence may be counted from the last keepalive, a little before the freeze.
    assert time.monotonic() - frozen_at > 1.0
    orders.await_state(leader=1, isr={1, 2})
    listed = cluster.call("Metadata", topics=[]).brokers
    assert {broker.node_id for broker in listed} == {1, 2, 3}, "it was fenced, not evicted"

    cluster[3].thaw()
    orders.topic.await_identical_replicas()
    assert orders.stored_on(3) == ["replicated", "acknowledged by the eviction"]


def test_it_is_evicted_from_an_idle_partition_too(sandbox: Sandbox) -> None:
    cluster = start_cluster(sandbox, lag_ms=1500)
    orders = create_partition(cluster, 1, 2, 3)
    orders.write("the only record")

    cluster[3].freeze()
    orders.await_state(leader=1, isr={1, 2})
    cluster[3].thaw()

    assert orders.await_state(isr={1, 2, 3}).leader == 1


def test_neither_idleness_nor_a_burst_of_writes_evicts_anyone(sandbox: Sandbox) -> None:
    cluster = start_cluster(sandbox, lag_ms=2000)
    # With min ISR 3, even an eviction too brief to see in the metadata draws refusals.
    orders = create_topic(
        cluster, partitions=3, replication_factor=3, config={"min.insync.replicas": 3}
    )
    healthy = orders.states()
    assert_stays("the idle partitions", orders.states, healthy, seconds=3.5)

    burst = sandbox.spawn("burst", FRANZ_GO.command("load", orders, 3, 60_000, 1024, 1_000_000))
    burst.expect_exit()
    while burst.is_running():
        assert_stays("the loaded partitions", orders.states, healthy, seconds=0.1)

    assert burst.await_exit() == 0
    assert "NOT_ENOUGH_REPLICAS" not in burst.log()
    assert output_of(FRANZ_GO.command("read-back", orders, 3, 60_000)) == "60000\n"
    assert orders.states() == healthy


def test_consumers_never_read_past_the_high_watermark(sandbox: Sandbox) -> None:
    cluster = start_cluster(sandbox, lag_ms=FOREVER_MS)
    orders = create_partition(cluster, 1, 2, 3)
    orders.write("committed")

    cluster[3].freeze()
    orders.write("not on broker 3", acks=1)
    wait_for_value("broker 2's log", lambda: orders.stored_on(2), ["committed", "not on broker 3"])

    assert orders.read() == ["committed"]
    assert orders.list_offset(LATEST).offset == 1
    beyond = orders.fetch(1, max_wait_ms=300)
    assert (beyond.error_code, beyond.high_watermark, beyond.records) == (Error.NONE, 1, b"")

    cluster[3].thaw()
    wait_for_value("the visible records", orders.read, ["committed", "not on broker 3"])


def test_acks_all_waits_for_the_whole_isr_and_not_just_its_minimum(sandbox: Sandbox) -> None:
    cluster = start_cluster(sandbox, lag_ms=FOREVER_MS)
    orders = create_partition(cluster, 1, 2, 3, config={"min.insync.replicas": 2})
    orders.write("committed")
    cluster[3].freeze()

    impatient = orders.produce(batch_of("timed out"), timeout_ms=300)
    assert impatient.error_code == Error.REQUEST_TIMED_OUT

    with cluster[1].connect() as connection:
        connection.send("Produce", **orders.produce_request(batch_of("patient")))
        cluster[3].thaw()
        patient = produce_outcome(connection.receive())
    assert (patient.error_code, patient.base_offset) == (Error.NONE, 2)
    assert orders.read() == ["committed", "timed out", "patient"]
