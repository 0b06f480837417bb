"""`paceline verify` compares replicas by checksum."""

import os

from harness.batches import batch_of
from harness.cluster import Cluster
from harness.damage import flip_bit, place_of
from harness.operating import NO, ask, operate
from harness.partition import Partition
from harness.sandbox import Sandbox
from harness.topic import create_partition
from harness.waiting import wait_for


def value_at(offset: int, filler: str = ".") -> str:
    return f"{offset}".ljust(100_000, filler)


def filled_partition(sandbox: Sandbox) -> tuple[Cluster, Partition]:
    """Several segments, and more than a broker digests in one go."""
    cluster = Cluster(sandbox, settings={"log.scrub.bytes.per.second": 0}).start()
    orders = create_partition(cluster, 1, 2, 3, config={"segment.bytes": 5_000_000})
    for offset in range(70):
        orders.write(value_at(offset))
    return cluster, orders


def test_equal_replicas_pass_and_an_absent_one_is_not_called_equal(sandbox: Sandbox) -> None:
    cluster, orders = filled_partition(sandbox)

    (result,) = ask(cluster, "verify")["partitions"]
    assert (result["outcome"], result["from"], result["to"]) == ("same", 0, 70)
    assert result["bytes"] == len(cluster[1].stored_bytes(orders.topic.name))

    cluster.kill(3)
    orders.await_state(isr={1, 2})
    assert "broker 3 is not in sync" in operate(cluster, "verify", NO)


def test_a_well_formed_batch_with_other_content_is_located(sandbox: Sandbox) -> None:
    cluster, orders = filled_partition(sandbox)
    segment, position = place_of(cluster[2], orders.topic.name, 45)
    after_leader_epoch = 16
    with segment.open("r+b", buffering=0) as file:
        forged = batch_of(value_at(45, "!"))[after_leader_epoch:]
        os.pwrite(file.fileno(), forged, position + after_leader_epoch)

    said = operate(cluster, "verify", NO)

    assert "broker 2 differs from broker 1 in the batch at offset 45" in said


def test_damage_is_reported_and_then_repaired(sandbox: Sandbox) -> None:
    cluster, orders = filled_partition(sandbox)
    segment, position = place_of(cluster[3], orders.topic.name, 10)
    flip_bit(segment, position + 500)

    (result,) = ask(cluster, "verify", NO)["partitions"]

    assert result["remarks"][0].startswith("broker 3")
    orders.topic.await_identical_replicas()
    wait_for("a sound cluster", lambda: ask(cluster, "cluster status")["health"] == "healthy")
    assert ask(cluster, "verify")["same"] == 1
