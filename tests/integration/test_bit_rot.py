"""Stored bytes change. They are never served, and a peer's copy replaces them."""

import os
import signal
from collections.abc import Callable

import pytest
from harness import admin
from harness.admin import Config, Election
from harness.batches import batches_in, values_in
from harness.cluster import ONE_NODE, Cluster
from harness.damage import Place, flip_bit, place_of
from harness.errors import Error
from harness.partition import Partition
from harness.relay import Relay
from harness.sandbox import Sandbox
from harness.topic import create_partition
from harness.waiting import wait_for, wait_for_value

Damage = Callable[[Place], None]

# One record a batch and about ten batches a segment, which is enough for an index file.
VALUES = [f"{n}".ljust(8000, ".") for n in range(35)]
EARLY, MIDDLE, LATE, IN_LAST_SEGMENT = 4, 15, 26, 32
NO_SCRUB = {"log.scrub.bytes.per.second": 0, "auto.leader.rebalance.enable": "false"}


def flipping(byte: int) -> Damage:
    return lambda place: flip_bit(place.segment, place.position + byte)


rot_payload = flipping(500)

DAMAGES: dict[str, Damage] = {
    "payload": rot_payload,
    # The batch's checksum covers none of these four fields.
    "base-offset": flipping(7),
    "length": flipping(10),
    "leader-epoch": flipping(15),
    "magic": flipping(16),
    "segment-shortened": lambda place: os.truncate(place.segment, place.position + 100),
    "segment-shortened-between-batches": lambda place: os.truncate(*place),
    "segment-deleted": lambda place: place.segment.unlink(),
}
each_damage = pytest.mark.parametrize("damage", DAMAGES.values(), ids=DAMAGES.keys())


class Filled:
    """A partition of four segments, and the bytes that it should hold."""

    def __init__(self, cluster: Cluster, *replicas: int, config: Config | None = None) -> None:
        config = {"internal.segment.bytes": 82_000, **(config or {})}
        self.partition: Partition = create_partition(cluster, *replicas, config=config)
        self.topic = self.partition.topic
        for value in VALUES:
            self.partition.write(value)
        self.sound = cluster[replicas[0]].stored_bytes(self.topic.name)

    def place(self, broker: int, offset: int) -> Place:
        return place_of(self.topic.cluster[broker], self.topic.name, offset)

    def await_repair(self, *brokers: int) -> None:
        for broker in (self.topic.cluster[n] for n in brokers):
            wait_for(
                f"{broker} to hold the sound bytes again",
                lambda broker=broker: broker.stored_bytes(self.topic.name) == self.sound,
            )

    def assert_served_soundly(self) -> None:
        """Retries as a consumer does, and compares every byte, checksummed or not."""
        size = len(self.sound) // len(VALUES)
        served = 0
        while served < len(self.sound):
            records = wait_for(f"offset {served // size}", lambda n=served // size: self._fetch(n))
            is_sound = self.sound.startswith(records, served)
            assert is_sound, f"damage was served at or after offset {served // size}"
            served += len(records) // size * size

    def _fetch(self, offset: int) -> bytes:
        leader = self.topic.cluster.nodes.get(self.partition.state().leader)
        if leader is None:
            return b""
        fetched = self.partition.fetch(offset, via=leader)
        assert fetched.error_code != Error.OFFSET_OUT_OF_RANGE, "a consumer would lose its place"
        return bytes(fetched.records or b"")


def restart_as_leader(orders: Filled, meanwhile: Callable[[], None] = lambda: None) -> None:
    """Broker 1 then has none of the log in recent memory, which it would serve unchecked."""
    cluster = orders.topic.cluster
    cluster.terminate(1)
    meanwhile()
    cluster.start(1)
    orders.topic.await_full_isr()
    wait_for(
        "broker 1 to be elected",
        lambda: admin.try_elect(cluster, orders.topic.name, Election.PREFERRED).error_code,
        lambda error: error in (Error.NONE, Error.ELECTION_NOT_NEEDED),
    )
    orders.partition.await_state(leader=1)


@each_damage
def test_the_scrub_repairs_in_place_what_nobody_reads(cluster: Cluster, damage: Damage) -> None:
    orders = Filled(cluster, 1, 2, 3)
    cluster.terminate(2)
    later_segment = orders.place(2, LATE).segment
    written_at = later_segment.stat().st_mtime_ns
    damage(orders.place(2, MIDDLE))

    cluster.start(2)

    orders.await_repair(2)
    orders.topic.await_full_isr()
    assert later_segment.stat().st_mtime_ns == written_at, "sound records were fetched again"


@each_damage
def test_a_read_meets_damage_on_the_leader(sandbox: Sandbox, damage: Damage) -> None:
    cluster = Cluster(sandbox, settings=NO_SCRUB).start()
    orders = Filled(cluster, 1, 2, 3)
    restart_as_leader(orders, meanwhile=lambda: damage(orders.place(1, MIDDLE)))

    orders.assert_served_soundly()

    orders.await_repair(1, 2, 3)


def test_a_later_pass_of_the_scrub_finds_what_rots_under_a_running_broker(sandbox: Sandbox) -> None:
    often = {"log.scrub.interval.ms": 100, "log.flush.offset.checkpoint.interval.ms": 100}
    cluster = Cluster(sandbox, settings=often).start()
    orders = Filled(cluster, 1, 2, 3)

    for broker, offset in [(1, MIDDLE), (3, IN_LAST_SEGMENT), (1, EARLY)]:
        rot_payload(orders.place(broker, offset))
        orders.await_repair(broker)

    orders.assert_served_soundly()


@pytest.mark.parametrize(
    "offsets", [(EARLY, MIDDLE, LATE), (14, 15, 16)], ids=["three-segments", "one-segment"]
)
def test_replicas_that_are_all_damaged_repair_one_another(
    cluster: Cluster, offsets: tuple[int, ...]
) -> None:
    orders = Filled(cluster, 1, 2, 3)
    cluster.terminate(1, 2, 3)
    for broker, offset in enumerate(offsets, start=1):
        rot_payload(orders.place(broker, offset))

    cluster.start(1, 2, 3)

    orders.assert_served_soundly()
    orders.await_repair(1, 2, 3)
    orders.topic.await_full_isr()


def test_a_damaged_leader_gives_way_while_it_cannot_be_repaired(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, settings={**NO_SCRUB, "leader.handover.timeout.ms": 60_000})
    way_to_2 = Relay(sandbox, cluster[2])
    orders = Filled(cluster.start(), 1, 2)
    restart_as_leader(orders)
    way_to_2.hold()

    rot_payload(orders.place(1, MIDDLE))

    orders.assert_served_soundly()
    assert orders.partition.state().leader == 2
    refusal = admin.try_elect(cluster, orders.topic.name, Election.PREFERRED)
    assert refusal.error_code == Error.PREFERRED_LEADER_NOT_AVAILABLE
    way_to_2.release()
    orders.await_repair(1)
    orders.topic.await_full_isr()


def test_a_damaged_index_misleads_no_read_and_is_rebuilt(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, ONE_NODE).start()
    orders = Filled(cluster, 1)
    cluster.terminate(1)
    index = orders.place(1, MIDDLE).segment.with_suffix(".idx")
    sound_index = index.read_bytes()
    for position in range(8 + 19, len(sound_index), 24):  # The file position in every entry.
        flip_bit(index, position)

    cluster.start()
    orders.partition.await_state(leader=1)

    for offset in range(len(VALUES)):
        assert int.from_bytes(orders.partition.fetch(offset).records[:8]) == offset
    wait_for_value("the index", index.read_bytes, sound_index)


@pytest.mark.parametrize(
    ("how", "config", "offset"),
    [
        pytest.param(signal.SIGTERM, {}, MIDDLE, id="stopped"),
        pytest.param(signal.SIGTERM, {}, IN_LAST_SEGMENT, id="stopped-last-segment"),
        pytest.param(signal.SIGKILL, {"flush.messages": 1}, MIDDLE, id="killed"),
        pytest.param(
            signal.SIGKILL, {"flush.messages": 1}, IN_LAST_SEGMENT, id="killed-last-segment"
        ),
    ],
)
def test_the_only_replica_withholds_a_damaged_batch_and_keeps_the_rest(
    sandbox: Sandbox, how: signal.Signals, config: Config, offset: int
) -> None:
    cluster = Cluster(sandbox, ONE_NODE).start()
    orders = Filled(cluster, 1, config=config)
    (cluster.kill if how == signal.SIGKILL else cluster.terminate)(1)
    rot_payload(orders.place(1, offset))
    damaged = cluster[1].stored_bytes(orders.topic.name)

    cluster.start()
    partition = orders.partition
    partition.await_state(leader=1)

    assert partition.fetch(offset).error_code == Error.KAFKA_STORAGE_ERROR
    assert values_in(partition.fetch(offset - 1).records) == [VALUES[offset - 1]]
    assert values_in(partition.fetch(offset + 1).records)[0] == VALUES[offset + 1]
    partition.write("still writable")
    assert values_in(partition.fetch(len(VALUES)).records) == ["still writable"]
    assert cluster[1].stored_bytes(orders.topic.name).startswith(damaged)


def test_a_shortened_last_segment_is_cut_and_fetched_again(cluster: Cluster) -> None:
    orders = Filled(cluster, 1, 2, 3)
    cluster.terminate(1)
    DAMAGES["segment-shortened"](orders.place(1, IN_LAST_SEGMENT))

    cluster.start(1)

    orders.await_repair(1, 2, 3)
    orders.topic.await_full_isr()
    orders.assert_served_soundly()


def test_a_lost_first_segment_is_not_taken_for_retention(cluster: Cluster) -> None:
    orders = Filled(cluster, 1, 2, 3)

    restart_as_leader(orders, meanwhile=lambda: orders.place(1, EARLY).segment.unlink())

    orders.assert_served_soundly()
    orders.await_repair(1, 2, 3)


def test_a_batch_that_rots_into_the_previous_epoch_is_repaired(cluster: Cluster) -> None:
    orders = create_partition(cluster, 1, 2, 3)
    orders.write("in epoch 0")
    cluster.terminate(1)
    orders.await_state(leader=2)
    orders.write("first in epoch 1")
    orders.write("second in epoch 1")
    # No checkpoint says where epoch 1 began, and the epochs in the file still only rise.
    cluster.kill(3)
    DAMAGES["leader-epoch"](place_of(cluster[3], orders.topic.name, 1))

    cluster.start(1, 3)

    orders.topic.await_identical_replicas()
    assert [b.leader_epoch for b in batches_in(cluster[3].stored_bytes(orders.topic.name))] == [
        0,
        1,
        1,
    ]
