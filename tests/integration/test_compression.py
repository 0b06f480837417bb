"""Each client writes each codec, and reads what the others wrote."""

import pytest
from harness.batches import CODECS, batch_of, batches_in
from harness.clients import FRANZ_GO, JAVA, KCAT, LIBRDKAFKA, Client
from harness.cluster import Cluster
from harness.errors import Error
from harness.partition import Partition
from harness.topic import create_partition

CLIENTS = [LIBRDKAFKA, KCAT, FRANZ_GO, pytest.param(JAVA, marks=pytest.mark.slow)]

# Each value shrinks even alone, since clients do not compress a batch that would not. Together
# they fill several of the blocks that snappy and lz4 divide a batch into.
VALUES = [f"{number}-{'grain ' * 100}end" for number in range(300)]


def stored_codecs(partition: Partition) -> set[str]:
    stored = partition.leader().stored_bytes(partition.topic.name)
    return {batch.codec for batch in batches_in(stored)}


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("client", CLIENTS, ids=str)
def test_a_clients_batches_are_stored_as_it_compressed_them(
    shared_node: Cluster, client: Client, codec: str
) -> None:
    orders = create_partition(shared_node, 1)

    client.produce(orders.topic, VALUES, codec)

    assert FRANZ_GO.follow(orders.topic).finish_after(len(VALUES)) == [VALUES]
    assert stored_codecs(orders) == {codec}


@pytest.mark.parametrize("client", CLIENTS, ids=str)
def test_a_client_reads_every_codec_from_one_partition(
    shared_node: Cluster, client: Client
) -> None:
    orders = create_partition(shared_node, 1)
    for codec in CODECS:
        FRANZ_GO.produce(orders.topic, VALUES, codec)

    read = client.follow(orders.topic).finish_after(len(VALUES) * len(CODECS))

    assert read == [VALUES * len(CODECS)]


@pytest.mark.parametrize("client", CLIENTS, ids=str)
def test_a_client_reads_what_the_broker_recompressed(shared_node: Cluster, client: Client) -> None:
    orders = create_partition(shared_node, 1)
    for setting in ("uncompressed", *CODECS[1:]):
        orders.topic.configure({"compression.type": setting})
        orders.await_state(leader=1)
        outcome = orders.produce(batch_of(*VALUES, gzipped=setting != "gzip"))
        assert outcome.error_code == Error.NONE

    read = client.follow(orders.topic).finish_after(len(VALUES) * len(CODECS))

    assert stored_codecs(orders) == set(CODECS)
    assert read == [VALUES * len(CODECS)]


def test_compressed_batches_are_replicated_byte_for_byte(shared_cluster: Cluster) -> None:
    orders = create_partition(shared_cluster, 1, 2, 3)
    for codec in CODECS:
        FRANZ_GO.produce(orders.topic, VALUES, codec)

    orders.topic.await_identical_replicas()
    assert stored_codecs(orders) == set(CODECS)
