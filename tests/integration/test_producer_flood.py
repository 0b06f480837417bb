"""An application that makes a producer for every record cannot exhaust a broker's memory."""

from harness.batches import Sequencing, batch_of
from harness.cluster import ONE_NODE, Cluster
from harness.errors import Error
from harness.partition import produce_outcome
from harness.sandbox import Sandbox
from harness.topic import create_partition

CAP = 64 << 10
FLOOD = 4000
ACTIVE = FLOOD  # The id of the producer that keeps writing.


def test_idle_producers_are_forgotten_and_an_active_one_is_not(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, ONE_NODE, {"producer.state.max.bytes": CAP}).start()
    orders = create_partition(cluster, 1)

    with cluster[1].connect() as connection:

        def offset_of(producer: int, sequence: int = 0) -> int:
            batch = batch_of("order", sequencing=Sequencing(producer, 0, sequence))
            outcome = produce_outcome(connection.call("Produce", **orders.produce_request(batch)))
            assert outcome.error_code == Error.NONE, outcome
            return int(outcome.base_offset)

        for sequence, first in enumerate(range(0, FLOOD, 20)):
            written = offset_of(ACTIVE, sequence)
            for producer in range(first, first + 20):
                offset_of(producer)
            assert offset_of(ACTIVE, sequence) == written

        counted = cluster[1].await_log(r"forgot (\d+) idle producers")
        assert 0 < int(counted[1]) <= FLOOD
        end = orders.high_watermark()
        assert offset_of(0) == end, "the oldest producer is still remembered"

    # A checkpoint holds all the producers that a partition remembers.
    cluster.terminate(1)
    checkpoint = max(cluster[1].data_dir.glob("*/*.checkpoint"))
    assert checkpoint.stat().st_size < CAP
