"""A producer that missed its acknowledgement sends the very same batch again."""

from collections.abc import Callable

import pytest
from harness.batches import Sequencing, batch_of
from harness.cluster import ONE_NODE, Cluster
from harness.errors import Error
from harness.partition import Partition, produce_outcome
from harness.sandbox import Sandbox
from harness.topic import create_partition
from harness.waiting import wait_for


def new_producer_id(cluster: Cluster, broker: int = 1) -> int:
    # A broker may ask the producer to come back while it gets a block of ids.
    granted = wait_for(
        "a producer id",
        lambda: cluster[broker].call("InitProducerId", transactional_id=None),
        lambda reply: reply.error_code == Error.NONE,
    )
    return int(granted.producer_id)


def offset_of(partition: Partition, batch: bytes) -> int:
    outcome = partition.produce(batch)
    assert outcome.error_code == Error.NONE, outcome
    return int(outcome.base_offset)


def test_a_retry_of_any_of_the_last_five_batches_gets_its_first_offset(
    shared_node: Cluster,
) -> None:
    orders, producer = create_partition(shared_node, 1), new_producer_id(shared_node)
    batches = [batch_of("a", "b", sequencing=Sequencing(producer, 0, 2 * n)) for n in range(6)]
    offsets = [offset_of(orders, batch) for batch in batches]

    assert [offset_of(orders, batch) for batch in batches[1:]] == offsets[1:] == [2, 4, 6, 8, 10]
    assert orders.produce(batches[0]).error_code == Error.OUT_OF_ORDER_SEQUENCE_NUMBER
    assert orders.high_watermark() == 12


@pytest.mark.parametrize(
    ("epoch", "sequence", "expected"),
    [
        pytest.param(1, 2, Error.NONE, id="next"),
        pytest.param(1, 3, Error.OUT_OF_ORDER_SEQUENCE_NUMBER, id="gap"),
        pytest.param(1, 1, Error.OUT_OF_ORDER_SEQUENCE_NUMBER, id="overlap"),
        pytest.param(0, 2, Error.INVALID_PRODUCER_EPOCH, id="older-epoch"),
        pytest.param(2, 0, Error.NONE, id="newer-epoch-from-0"),
        pytest.param(2, 2, Error.OUT_OF_ORDER_SEQUENCE_NUMBER, id="newer-epoch-not-from-0"),
    ],
)
def test_what_may_follow_sequences_0_and_1_of_epoch_1(
    shared_node: Cluster, epoch: int, sequence: int, expected: Error
) -> None:
    orders, producer = create_partition(shared_node, 1), new_producer_id(shared_node)
    offset_of(orders, batch_of("a", "b", sequencing=Sequencing(producer, 1, 0)))

    outcome = orders.produce(batch_of("c", sequencing=Sequencing(producer, epoch, sequence)))

    assert outcome.error_code == expected
    assert orders.stored_on(1) == (["a", "b", "c"] if expected == Error.NONE else ["a", "b"])


def test_an_unknown_producer_starts_anywhere_unless_the_partition_is_new(
    shared_node: Cluster,
) -> None:
    orders, producer = create_partition(shared_node, 1), new_producer_id(shared_node)
    midway = batch_of("midway", sequencing=Sequencing(producer, 0, 17))

    assert orders.produce(midway).error_code == Error.OUT_OF_ORDER_SEQUENCE_NUMBER
    orders.write("from someone else")
    assert offset_of(orders, midway) == 1


def test_a_retry_right_behind_its_original_is_written_once(shared_cluster: Cluster) -> None:
    orders, producer = create_partition(shared_cluster, 1, 2, 3), new_producer_id(shared_cluster)
    request = orders.produce_request(batch_of("once", sequencing=Sequencing(producer, 0, 0)))

    with orders.leader().connect() as connection:
        connection.send("Produce", **request)
        connection.send("Produce", **request)
        outcomes = [produce_outcome(connection.receive()) for _ in range(2)]

    assert [(o.error_code, o.base_offset) for o in outcomes] == [(Error.NONE, 0)] * 2
    assert orders.read() == ["once"]


def test_a_new_leader_recognises_the_retry(cluster: Cluster) -> None:
    orders, producer = create_partition(cluster, 1, 2, 3), new_producer_id(cluster)
    orders.write("earlier")
    batch = batch_of("once", sequencing=Sequencing(producer, 0, 0))
    assert offset_of(orders, batch) == 1

    cluster.kill(1)
    orders.await_state(leader=2, isr={2, 3})

    assert offset_of(orders, batch) == 1
    assert offset_of(orders, batch_of("next", sequencing=Sequencing(producer, 0, 1))) == 2
    assert orders.read() == ["earlier", "once", "next"]


@pytest.mark.parametrize("stop", [Cluster.kill, Cluster.terminate], ids=["killed", "terminated"])
def test_a_restarted_broker_recognises_the_retry_from_an_older_segment(
    sandbox: Sandbox, stop: Callable[[Cluster, int], None]
) -> None:
    cluster = Cluster(sandbox, ONE_NODE).start()
    orders = create_partition(cluster, 1, config={"segment.bytes": 1 << 20})
    orders.write("earlier")
    batch = batch_of("once", sequencing=Sequencing(new_producer_id(cluster), 0, 0))
    assert offset_of(orders, batch) == 1
    for _ in range(3):
        orders.write("x" * 600_000)

    stop(cluster, 1)
    cluster.start()
    orders.await_state(leader=1)

    assert offset_of(orders, batch) == 1
    assert orders.high_watermark() == 5


@pytest.mark.parametrize("stop", [Cluster.kill, Cluster.terminate], ids=["killed", "terminated"])
def test_a_restarted_broker_remembers_all_five_batches_that_may_be_in_flight(
    sandbox: Sandbox, stop: Callable[[Cluster, int], None]
) -> None:
    cluster = Cluster(sandbox, ONE_NODE).start()
    orders, producer = create_partition(cluster, 1), new_producer_id(cluster)
    batches = [batch_of(str(n), sequencing=Sequencing(producer, 0, n)) for n in range(5)]
    offsets = [offset_of(orders, batch) for batch in batches]

    stop(cluster, 1)
    cluster.start()
    orders.await_state(leader=1)

    # A sequence error here would make the producer start a new epoch and write them all again.
    assert [offset_of(orders, batch) for batch in batches] == offsets


def test_producer_ids_are_never_given_out_twice(cluster: Cluster) -> None:
    def one_from_each_broker() -> list[int]:
        return [new_producer_id(cluster, broker) for broker in (1, 2, 3)]

    ids = one_from_each_broker() + one_from_each_broker()
    cluster.kill(*cluster.nodes)
    cluster.start()
    ids += one_from_each_broker()

    assert len(set(ids)) == 9
