"""One of a broker's data directories fails, and takes only its own replicas with it."""

import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from harness.admin import only
from harness.batches import batch_of
from harness.cluster import Cluster
from harness.errors import Error
from harness.faulty_disk import FaultyDisk
from harness.partition import Partition, produce_outcome
from harness.sandbox import Sandbox
from harness.topic import create_partition, create_topic
from harness.waiting import wait_for_value

# The first directory also holds the files that concern the whole node.
either_directory = pytest.mark.parametrize("which", [0, 1], ids=["first", "second"])


class TwoDirectories:
    """Broker 1 leads four partitions, two from each of its directories."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.cluster = Cluster(sandbox)
        self.broker = self.cluster[1]
        self.disk = FaultyDisk(self.broker)
        self.directories = [self.broker.data_dir / name for name in ("a", "b")]
        self.broker.configure({"log.dirs": ",".join(map(str, self.directories))})
        self.topic = create_topic(
            self.cluster.start(), assignment=[(1, 2, 3)] * 4, config={"flush.messages": 1}
        )
        self.write_to_all("before")

    def write_to_all(self, value: str) -> None:
        for partition in self.topic.partitions():
            partition.write(value)

    def partitions_in(self, directory: Path) -> list[Partition]:
        found = [p for p in self.topic.partitions() if self._folder(directory, p).exists()]
        assert len(found) == 2
        return found

    def await_offline(self, lost: list[Partition]) -> None:
        expected = [[1] if partition in lost else [] for partition in self.topic.partitions()]
        wait_for_value("the offline replicas", self._offline_replicas, expected)
        for partition in lost:
            partition.await_state(leader=2, isr={2, 3})
        for partition in self.topic.partitions():
            if partition not in lost:
                partition.await_state(isr={1, 2, 3})

    def await_refill(self) -> None:
        self.topic.await_full_isr()
        assert self._offline_replicas() == [[]] * 4
        for partition in self.topic.partitions():
            wait_for_value(
                f"broker 1's copy of partition {partition.index}",
                lambda partition=partition: self._stored(partition),
                self.cluster[2].stored_bytes(self.topic.name, partition.index),
            )

    def _folder(self, directory: Path, partition: Partition) -> Path:
        return directory / f"{self.topic.name}-{partition.index}"

    def _stored(self, partition: Partition) -> bytes:
        files = (f for d in self.directories for f in self._folder(d, partition).glob("*.log"))
        return b"".join(file.read_bytes() for file in sorted(files))

    def _offline_replicas(self) -> list[list[int]]:
        topic = only(self.cluster[2].call("Metadata", topics=[{"name": self.topic.name}]).topics)
        return [
            p.offline_replicas for p in sorted(topic.partitions, key=lambda p: p.partition_index)
        ]


@pytest.fixture
def two(sandbox: Sandbox) -> TwoDirectories:
    return TwoDirectories(sandbox)


@either_directory
def test_an_idle_directory_vanishes(two: TwoDirectories, which: int) -> None:
    lost, kept = (two.partitions_in(two.directories[n]) for n in (which, 1 - which))

    # In one step, as when a disk is unmounted.
    two.directories[which].rename(two.broker.data_dir / "gone")

    two.await_offline(lost)
    assert [partition.state().leader for partition in kept] == [1, 1]
    two.write_to_all("meanwhile")
    two.cluster.terminate(1)
    two.cluster.start(1)
    two.await_refill()


@pytest.mark.parametrize("fault", ["fail-writes", "fail-syncs"])
def test_a_directory_fails_under_a_write_that_is_not_acknowledged(
    two: TwoDirectories, fault
) -> None:
    lost, kept = (two.partitions_in(two.directories[n]) for n in (1, 0))
    two.disk.begin(fault, two.directories[1])

    outcome = lost[0].produce(batch_of("doubtful"), via=two.broker)

    assert outcome.error_code in (Error.KAFKA_STORAGE_ERROR, Error.NOT_LEADER_OR_FOLLOWER)
    two.await_offline(lost)
    assert [partition.state().leader for partition in kept] == [1, 1]
    # A sync that succeeds now would say nothing about the pages that the failed one dropped.
    two.disk.end(fault)
    two.write_to_all("meanwhile")
    two.await_offline(lost)
    two.cluster.terminate(1)
    two.cluster.start(1)
    two.await_refill()


@either_directory
def test_a_directory_is_unusable_at_the_start(two: TwoDirectories, which: int) -> None:
    directory = two.directories[which]
    lost = two.partitions_in(directory)
    two.cluster.terminate(1)
    shutil.rmtree(directory)
    directory.touch()

    two.cluster.start(1)

    two.await_offline(lost)
    two.write_to_all("meanwhile")
    two.cluster.terminate(1)
    directory.unlink()
    two.cluster.start(1)
    two.await_refill()


def test_the_node_exits_when_its_last_directory_fails(two: TwoDirectories) -> None:
    first, last = two.directories
    lost = two.partitions_in(first)
    first.rename(two.broker.data_dir / "gone")
    two.await_offline(lost)
    process = two.broker.process
    process.expect_exit()

    last.rename(two.broker.data_dir / "gone too")

    assert process.await_exit() == 1
    (complaint,) = (line for line in process.log().splitlines() if line.startswith("paceline: "))
    assert str(last) in complaint
    two.topic.await_isr_without(1)
    two.write_to_all("after")


def test_a_failed_sync_on_the_only_disk_acknowledges_nothing(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox)
    disk = FaultyDisk(cluster[1])
    orders = create_partition(cluster.start(), 1, config={"flush.messages": 1})
    orders.write("flushed")
    disk.begin("fail-syncs")
    cluster[1].process.expect_exit()

    with cluster[1].connect() as connection, suppress(ConnectionError):
        reply = connection.call("Produce", **orders.produce_request(batch_of("doubtful")))
        assert produce_outcome(reply).error_code != Error.NONE

    assert cluster[1].process.await_exit() == 1
    assert "cannot sync" in cluster[1].process.log()
