"""Consumers read from the in-sync replica in their own rack, if the brokers' settings allow it."""

import pytest
from harness.cluster import Cluster
from harness.errors import Error
from harness.partition import Partition, fetch_outcome
from harness.sandbox import Sandbox
from harness.topic import create_partition
from harness.waiting import wait_for, wait_for_value
from harness.wire import Struct

RACK_AWARE = {"replica.selector.class": "org.apache.kafka.common.replica.RackAwareReplicaSelector"}


def start_on_three_racks(sandbox: Sandbox, settings: dict[str, str]) -> Partition:
    cluster = Cluster(sandbox, settings=settings)
    for broker in (1, 2, 3):
        cluster[broker].configure({"broker.rack": f"rack-{broker}"})
    orders = create_partition(cluster.start(), 1, 2, 3)
    orders.write("one", "two")
    return orders


@pytest.fixture
def orders(sandbox: Sandbox) -> Partition:
    return start_on_three_racks(sandbox, RACK_AWARE)


def fetch_from(orders: Partition, broker: int, rack: str, offset: int = 0) -> Struct:
    request = orders.fetch_request(offset)
    return fetch_outcome(orders.topic.cluster[broker].call("Fetch", rack_id=rack, **request))


def test_the_leader_points_only_to_a_replica_that_is_in_sync(orders: Partition) -> None:
    sent_on = fetch_from(orders, 1, "rack-3")
    assert (sent_on.preferred_read_replica, sent_on.records) == (3, b"")

    orders.topic.cluster.kill(3)
    orders.await_state(isr={1, 2})
    for rack in ("rack-1", "rack-3", "elsewhere", ""):
        served = fetch_from(orders, 1, rack)
        assert served.preferred_read_replica == -1 and served.records, rack


def test_a_follower_serves_what_is_committed_and_never_says_out_of_range(orders: Partition) -> None:
    wait_for("broker 2 to hear of the commit", lambda: fetch_from(orders, 2, "rack-2").records)
    orders.topic.cluster[3].freeze()
    orders.write("uncommitted", acks=1)
    wait_for_value("broker 2's copy", lambda: orders.stored_on(2)[-1], "uncommitted")

    at_the_end = fetch_from(orders, 2, "rack-2", offset=2)
    # Unless broker 3 has been fenced meanwhile, which commits the record.
    assert (at_the_end.high_watermark, bool(at_the_end.records)) in [(2, False), (3, True)]
    assert fetch_from(orders, 2, "rack-2", offset=9).error_code == Error.NOT_LEADER_OR_FOLLOWER
    assert fetch_from(orders, 1, "rack-2", offset=9).error_code == Error.OFFSET_OUT_OF_RANGE


def test_without_a_selector_only_the_leader_serves(sandbox: Sandbox) -> None:
    orders = start_on_three_racks(sandbox, {})

    assert fetch_from(orders, 1, "rack-2").preferred_read_replica == -1
    refused = fetch_from(orders, 2, "rack-2")
    assert refused.error_code == Error.NOT_LEADER_OR_FOLLOWER
    assert refused.current_leader.leader_id == 1


def test_librdkafka_reads_from_its_own_rack(orders: Partition) -> None:
    cluster = orders.topic.cluster
    reading = ["-C", "-u", "-o", "beginning", "-X", "client.rack=rack-3", "-d", "fetch"]
    reader = cluster.sandbox.spawn(
        "kcat", ["kcat", "-b", cluster.bootstrap, "-t", orders.topic.name, *reading]
    )
    orders.write("three")

    wait_for_value("what kcat has read", reader.printed_lines, ["one", "two", "three"])
    sources = {line.split("thrd:")[1] for line in reader.log().splitlines() if "Enqueue" in line}
    assert {source.split("/")[0] for source in sources} == {cluster[3].address}
