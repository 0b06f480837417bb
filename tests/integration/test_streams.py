"""Kafka Streams counts exactly while its instances and the brokers are killed."""

import itertools
import os
import signal
import time

import pytest
from harness.admin import topic_names
from harness.clients import FRANZ_GO, JVM, CommittedFollower
from harness.cluster import THREE_COMBINED, Cluster
from harness.sandbox import Sandbox
from harness.stream import Stream
from harness.topic import Topic, await_topic, create_topic
from harness.transactions import fetch_committed
from harness.waiting import PATIENCE_SECONDS, wait_for

pytestmark = pytest.mark.slow

SECONDS = float(os.environ.get("PACELINE_STREAMS_SECONDS", 0))
GUARANTEE = os.environ.get("PACELINE_STREAMS_GUARANTEE", "exactly_once_v2")

PARTITIONS = 3
# A multiple, so that each key's numbers come from one partition, and so in order.
KEYS = 4 * PARTITIONS
# Streams may sit out a transaction's timeout and a rebalance, and then restore its stores.
RECOVERY_SECONDS = 3 * PATIENCE_SECONDS

BROKER_SETTINGS = {
    "group.initial.rebalance.delay.ms": 0,
    "offsets.topic.num.partitions": 3,
    "transaction.state.log.num.partitions": 3,
    "default.replication.factor": 3,
}
STREAMS_SETTINGS = {
    "application.id": "counter",
    "processing.guarantee": GUARANTEE,
    # The cache would merge a key's updates, and every count is to be seen.
    "statestore.cache.max.bytes": 0,
    # By default results wait in the producer for about as long as a commit does. A kill would then
    # find none in the log that are not committed, and at_least_once would count exactly too.
    "commit.interval.ms": 300,
    "producer.linger.ms": 0,
    # A member learns of a rebalance from a heartbeat.
    "heartbeat.interval.ms": 200,
}


class Instance:
    """A static member, so that its next life need not wait for the last one's session to end."""

    def __init__(self, name: str, numbers: Topic, counts: Topic) -> None:
        self._name, self._sandbox = name, numbers.cluster.sandbox
        home = self._sandbox.directory / name
        home.mkdir(mode=0o700)
        settings = STREAMS_SETTINGS | {
            "bootstrap.servers": numbers.cluster.bootstrap,
            "group.instance.id": name,
            "state.dir": home,
        }
        file = home / "streams.properties"
        file.write_text("".join(f"{setting}={value}\n" for setting, value in settings.items()))
        # RocksDB unpacks its library there, and a killed JVM leaves that behind.
        java = ["env", f"ROCKSDB_SHAREDLIB_DIR={home}", *JVM, "-Xmx256m"]
        self._command = [*java, "Counter", file, numbers.name, counts.name, KEYS]
        self._process = self._sandbox.spawn(name, self._command)

    def await_running(self) -> None:
        wait_for(
            f"{self._name} to run",
            self._process.printed_lines,
            lambda states: states[-1:] == ["RUNNING"],
            RECOVERY_SECONDS,
        )

    def kill_and_restart(self) -> None:
        self._process.end_with(signal.SIGKILL)
        self._process.await_exit()
        self._process = self._sandbox.spawn(self._name, self._command)
        self.await_running()


class Audit:
    """Fails at the first result that is not its key's next count, with its key's next number."""

    def __init__(self, reader: CommittedFollower) -> None:
        self._reader = reader
        self._checked = [0] * PARTITIONS
        self._counts = [0] * KEYS

    def counts(self) -> list[int]:
        for partition, results in enumerate(self._reader.values()):
            for result in results[self._checked[partition] :]:
                key, count, number = map(int, result.split())
                due = (self._counts[key] + 1, key + KEYS * self._counts[key])
                assert (count, number) == due, f"key {key} has the wrong count or number"
                self._counts[key] = count
            self._checked[partition] = len(results)
        return self._counts

    def await_numbers_below(self, end: int) -> None:
        due = [len(range(key, end, KEYS)) for key in range(KEYS)]
        wait_for(
            f"the counts to reach {due}",
            self.counts,
            lambda counts: all(count >= least for count, least in zip(counts, due, strict=True)),
            RECOVERY_SECONDS,
        )


def test_every_count_is_read_exactly_once(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, THREE_COMBINED, BROKER_SETTINGS).start()
    numbers, counts = (create_topic(cluster, partitions=PARTITIONS) for _ in range(2))
    instances = [Instance(name, numbers, counts) for name in ("first", "second")]
    audit = Audit(FRANZ_GO.follow_committed(counts))
    for instance in instances:
        instance.await_running()
    stream = Stream(numbers)

    def await_fresh_counts() -> None:
        stream.await_progress()
        audit.await_numbers_below(len(stream.acks()))

    await_fresh_counts()
    topics = [await_topic(cluster, name) for name in topic_names(cluster[1])]
    victims = [1, instances[0], 2, instances[1], 3]
    end = time.monotonic() + SECONDS
    for kills, victim in enumerate(itertools.cycle(victims)):
        if kills >= len(victims) and time.monotonic() > end:
            if any(fetch_committed(p, 0).aborted_transactions for p in counts.partitions()):
                break
            assert kills < 3 * len(victims), "no kill came between a result and its commit"
        if isinstance(victim, Instance):
            victim.kill_and_restart()
        else:
            cluster.kill(victim)
            await_fresh_counts()
            cluster.start(victim)
            for topic in topics:
                topic.await_full_isr()
        await_fresh_counts()

    written = sum(map(len, stream.finish_and_audit()))
    audit.await_numbers_below(written)
    assert sum(audit.counts()) == written
    print(f"{written} numbers counted across {kills} kills")
