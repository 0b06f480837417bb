"""Follows docs/migration.md with the page's own files and commands: to Paceline, and back."""

import os
import re
import shlex
import signal
import time
from collections.abc import Iterator
from pathlib import Path

import pytest
from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition
from harness import admin
from harness.clients import BARE_JVM, JVM
from harness.cluster import ONE_NODE, THREE_COMBINED, Cluster
from harness.errors import Error
from harness.kafka import turn_into_kafka
from harness.paths import PACELINE, ROOT, TOOLS
from harness.process import Process, output_of
from harness.sandbox import Sandbox
from harness.topic import await_topic, create_topic
from harness.waiting import wait_for

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not os.environ.get("PACELINE_MIGRATION"), reason="takes minutes; set PACELINE_MIGRATION=1"
    ),
]

PAGE = (ROOT / "docs/migration.md").read_text()
MIRROR_MAKER_VERSION = "4.3.2"
MIRROR_SECONDS = 180
DAY_MS = 86_400_000

POM = f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>paceline</groupId><artifactId>mirror-maker</artifactId><version>0</version><dependencies>
<dependency><groupId>org.apache.kafka</groupId><artifactId>connect-mirror</artifactId>
<version>{MIRROR_MAKER_VERSION}</version></dependency>
<dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId>
<version>1.7.36</version></dependency>
</dependencies></project>"""

KAFKA_SETTINGS = {
    "log.retention.hours": 720,
    "message.max.bytes": 3_000_000,
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    "group.initial.rebalance.delay.ms": 0,
    "log.cleaner.dedupe.buffer.size": 2 << 20,
    # A starved JVM must not fence itself.
    "broker.session.timeout.ms": 120_000,
}

PARTITIONS = {"orders": 3, "customers": 2, "payments": 1, "audit": 1}
EVERY_PARTITION = [(topic, index) for topic, count in PARTITIONS.items() for index in range(count)]
COPIED = {
    "orders": {"retention.ms": "-1", "segment.bytes": "8388608"},
    "customers": {"cleanup.policy": "compact", "delete.retention.ms": "172800000"},
}
LEFT_OUT = {
    "orders": {"min.insync.replicas": "1", "compression.zstd.level": "5", "preallocate": "false"},
    "customers": {"segment.jitter.ms": "1000", "file.delete.delay.ms": "1000"},
    "audit": {"message.timestamp.type": "LogAppendTime"},
}

# The first 500 of each partition of orders are deleted, so that no offset is the same on Paceline.
ORDERS_START, ORDERS_END = 500, 10_500
AUDIT_START = 20
COMMITTED = {
    ("orders", 0): ORDERS_END - 4000,
    ("orders", 1): ORDERS_END - 50,
    ("orders", 2): ORDERS_END,
    ("audit", 0): AUDIT_START - 5,
}


def block(language: str, containing: str) -> str:
    blocks = re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)
    (found,) = [text for text in blocks if containing in text]
    return found


def mirror_maker_jars() -> Path:
    directory = TOOLS / f"mirror-maker-{MIRROR_MAKER_VERSION}"
    if not (directory / "jars").exists():
        directory.mkdir(exist_ok=True)
        (directory / "pom.xml").write_text(POM)
        maven = ["mvn", "--batch-mode", "--quiet", "--file", directory / "pom.xml"]
        output_of([*maven, "dependency:copy-dependencies", "-DoutputDirectory=fetching"])
        (directory / "fetching").rename(directory / "jars")
    return directory / "jars"


class Terminal:
    """Runs the page's blocks. Maven has no Kafka scripts, so stand-ins call their main classes."""

    def __init__(self, sandbox: Sandbox, kafka: Cluster, paceline: Cluster) -> None:
        self._sandbox, self._kafka, self._paceline = sandbox, kafka, paceline
        self._install("kafka-get-offsets.sh", [*JVM, "org.apache.kafka.tools.GetOffsetShell"])
        self._install(
            "connect-mirror-maker.sh",
            [
                *BARE_JVM,
                "-Xmx384m",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=info",
                "-classpath",
                f"{mirror_maker_jars()}/*",
                "org.apache.kafka.connect.mirror.MirrorMaker",
            ],
        )

    def run(self, containing: str) -> str:
        return output_of(self._bash(block("sh", "uncopied()") + block("sh", containing)))

    def start_mirror(self, file: str, flow: str, additions: str = "") -> Process:
        properties = block("properties", f"{flow}.enabled")
        properties = properties.replace("kafka-1:9092", self._kafka.bootstrap)
        properties = properties.replace("paceline-1:9092", self._paceline.bootstrap)
        (self._sandbox.directory / file).write_text(properties + additions)
        return self._sandbox.spawn("mirror", self._bash("exec " + block("sh", file)))

    def _install(self, name: str, command: list) -> None:
        script = self._sandbox.directory / name
        script.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
        script.chmod(0o755)

    def _bash(self, script: str) -> list:
        variables = [
            f"PATH={self._sandbox.directory}:{PACELINE.parent}:{os.environ['PATH']}",
            f"KAFKA={self._kafka.bootstrap}",
            f"PACELINE={self._paceline.bootstrap}",
        ]
        return ["env", "-C", self._sandbox.directory, *variables, "bash", "-ec", script]


def consumer_of(cluster: Cluster, group: str) -> Consumer:
    return Consumer(
        {
            "bootstrap.servers": cluster.bootstrap,
            "group.id": group,
            "enable.auto.commit": False,
            "enable.partition.eof": True,
            "auto.offset.reset": "latest",
            "isolation.level": "read_committed",
        }
    )


def read_to_end(consumer: Consumer, partitions: list) -> dict:
    records = {partition: [] for partition in partitions}
    unfinished = set(partitions)

    def read_on() -> set:
        for message in consumer.consume(100_000, 0.2):
            partition = (message.topic(), message.partition())
            if message.error():
                assert message.error().code() == KafkaError._PARTITION_EOF, message.error()
                unfinished.discard(partition)
            else:
                fields = (message.key(), message.value(), message.headers(), message.timestamp()[1])
                records[partition].append(fields)
        return unfinished

    try:
        wait_for("every partition's end", read_on, lambda left: not left)
    finally:
        consumer.close()
    return records


def contents(cluster: Cluster) -> dict:
    consumer = consumer_of(cluster, "reader")
    beginning = -2
    consumer.assign([TopicPartition(*partition, beginning) for partition in EVERY_PARTITION])
    return read_to_end(consumer, EVERY_PARTITION)


def resume_billing(cluster: Cluster) -> dict:
    consumer = consumer_of(cluster, "billing")
    consumer.subscribe(["orders", "audit"])
    return read_to_end(consumer, list(COMMITTED))


def commit_billing(cluster: Cluster, offsets: dict) -> None:
    consumer = consumer_of(cluster, "billing")
    positions = [TopicPartition(*partition, offset) for partition, offset in offsets.items()]
    assert not any(p.error for p in consumer.commit(offsets=positions, asynchronous=False))
    consumer.close()


def await_billing(cluster: Cluster, caught_up: tuple, end: int) -> dict:
    """The group's offsets, once the partition in which it has caught up is translated exactly."""
    consumer = consumer_of(cluster, "billing")

    def committed() -> dict:
        try:
            found = consumer.committed([TopicPartition(*partition) for partition in COMMITTED], 30)
        except KafkaException as refusal:
            # Leadership returns to a restarted broker, and librdkafka leaves the retry to us.
            assert refusal.args[0].code() == KafkaError.NOT_COORDINATOR
            return {}
        return {(p.topic, p.partition): p.offset for p in found if p.offset >= 0}

    try:
        return wait_for(
            "the group's offsets", committed, lambda at: at.get(caught_up) == end, MIRROR_SECONDS
        )
    finally:
        consumer.close()


def producer_of(cluster: Cluster, **settings: str) -> Producer:
    common = {"enable.idempotence": True, "message.max.bytes": 3_000_000}
    return Producer({"bootstrap.servers": cluster.bootstrap, **common, **settings})


def write_orders(cluster: Cluster, numbers: range) -> None:
    producer = producer_of(cluster)
    for number in numbers:
        headers = [("trace", b"\xff%d" % number), ("empty", None)]
        for index in range(PARTITIONS["orders"]):
            producer.produce("orders", f"{index}/{number}", f"k{number}", index, headers=headers)
    assert producer.flush(30) == 0


def fill(kafka: Cluster) -> None:
    for name, count in PARTITIONS.items():
        config = COPIED.get(name, {}) | LEFT_OUT.get(name, {})
        create_topic(kafka, name, partitions=count, replication_factor=1, config=config)
    write_orders(kafka, range(ORDERS_END - 1000))

    producer = producer_of(kafka)
    long_ago = int(time.time() * 1000) - 20 * DAY_MS
    for number in range(100):
        value = None if number % 10 == 9 else f"address {number}"
        producer.produce("customers", value, f"customer {number % 30}", timestamp=long_ago)
        producer.produce("audit", f"entry {number}")
    producer.produce("customers", os.urandom(2_000_000), "large")
    assert producer.flush(30) == 0
    await_topic(kafka, "customers").configure({"message.timestamp.before.max.ms": DAY_MS})

    producer = producer_of(kafka, **{"transactional.id": "till"})
    producer.init_transactions(60)
    for value in ("paid", "aborted", "refunded"):
        producer.begin_transaction()
        producer.produce("payments", value)
        producer.flush(30)
        (producer.abort_transaction if value == "aborted" else producer.commit_transaction)(30)

    for name, start in (("orders", ORDERS_START), ("audit", AUDIT_START)):
        cuts = [{"partition_index": i, "offset": start} for i in range(PARTITIONS[name])]
        reply = kafka.call(
            "DeleteRecords", topics=[{"name": name, "partitions": cuts}], timeout_ms=25_000
        )
        assert {p.error_code for p in admin.only(reply.topics).partitions} == {Error.NONE}
    commit_billing(kafka, dict.fromkeys(COMMITTED, ORDERS_START) | {("audit", 0): AUDIT_START - 5})


def await_uncopied(terminal: Terminal, command: str, expected: set) -> None:
    def listed() -> set:
        rows = [line.split(":") for line in terminal.run(command).splitlines()]
        return {(topic, int(index)) for topic, index, _ in rows if topic in PARTITIONS}

    wait_for("the mirror to catch up", listed, lambda seen: seen == expected, MIRROR_SECONDS)


def stop(mirror: Process) -> None:
    mirror.end_with(signal.SIGTERM)
    mirror.await_exit()
    assert re.findall(r".*(?:Could not (?:create|alter)|\] ERROR ).*", mirror.log()) == []


def assert_same(copy: dict, original: dict) -> None:
    """Names partitions only, since a diff of this many records takes minutes."""
    assert [p for p in original if copy[p] != original[p]] == []


def assert_resumed(read: dict, log: dict, unread: dict) -> None:
    repeats = {partition: len(read[partition]) - count for partition, count in unread.items()}
    print("Read again:", repeats)
    assert min(repeats.values()) >= 0, "the group skipped records"
    assert repeats["orders", 2] == 0, "a group that had caught up read records again"
    assert_same(read, {p: log[p][len(log[p]) - len(read[p]) :] for p in read})


def assert_settings_arrived(paceline: Cluster) -> None:
    for name, count in PARTITIONS.items():
        assert [len(s.replicas) for s in await_topic(paceline, name).states()] == [3] * count
        settings = admin.describe_config(paceline[1], name)
        own = {k: value for k, (value, source) in settings.items() if source == admin.Source.TOPIC}
        assert own == COPIED.get(name, {})
        assert settings["min.insync.replicas"][0] == "2"
    assert admin.describe_config(paceline[1], "audit")["retention.ms"][0] == str(30 * DAY_MS)


def move_to_paceline(terminal: Terminal, kafka: Cluster, paceline: Cluster) -> None:
    terminal.run("--broker-defaults")
    mirror = terminal.start_mirror("to-paceline.properties", "kafka->paceline")
    # A transaction's marker ends payments, so the page says that it stays listed.
    await_uncopied(terminal, "uncopied $KAFKA", {("payments", 0)})

    # Kafka's clients are still at work, and a Paceline broker dies under the mirror.
    paceline.kill(2)
    write_orders(kafka, range(ORDERS_END - 1000, ORDERS_END))
    commit_billing(kafka, COMMITTED)
    paceline.start(2)

    await_uncopied(terminal, "uncopied $KAFKA", {("payments", 0)})
    offsets = await_billing(paceline, ("orders", 2), ORDERS_END - ORDERS_START)
    assert set(COMMITTED) - set(offsets) == {("audit", 0)}
    assert len(re.findall(r"^billing +orders", terminal.run("--all-groups"), re.M)) == 2 * 3
    stop(mirror)


def start_reverse_mirror(terminal: Terminal) -> Process:
    prefixes = ["offset-syncs.topic.", "checkpoints.topic.", "heartbeats.topic."]
    prefixes += ["offset.storage.", "status.storage.", "config.storage.", ""]
    for_one_broker = "".join(f"{prefix}replication.factor = 1\n" for prefix in prefixes)
    mirror = terminal.start_mirror("to-kafka.properties", "paceline->kafka", for_one_broker)

    def not_yet_at_end() -> list:
        log = mirror.log()
        return [
            (topic, index)
            for topic, index in EVERY_PARTITION
            if f"Resetting offset for partition {topic}-{index} " not in log
        ]

    wait_for("the reverse mirror", not_yet_at_end, lambda left: not left, MIRROR_SECONDS)
    return mirror


@pytest.fixture
def sandbox() -> Iterator[Sandbox]:
    with Sandbox() as sandbox:
        yield sandbox
        sandbox.check_health()


def test_the_page_moves_records_settings_and_a_group_there_and_back(sandbox: Sandbox) -> None:
    kafka = Cluster(sandbox, ONE_NODE, KAFKA_SETTINGS, shards=None)
    turn_into_kafka(kafka[1], [*JVM, "-Xmx384m"])
    fill(kafka.start())
    paceline = Cluster(sandbox, THREE_COMBINED, {"auto.create.topics.enable": "false"}).start()
    terminal = Terminal(sandbox, kafka, paceline)

    move_to_paceline(terminal, kafka, paceline)

    original = contents(kafka)
    assert [len(original["orders", i]) for i in range(3)] == [ORDERS_END - ORDERS_START] * 3
    assert [value for _, value, _, _ in original["payments", 0]] == [b"paid", b"refunded"]
    assert_same(contents(paceline), original)
    assert_settings_arrived(paceline)
    assert {name for name in admin.topic_names(kafka[1]) if name[0] != "_"} == set(PARTITIONS)

    reverse_mirror = start_reverse_mirror(terminal)
    terminal.run("--reset-offsets")
    unread = {("orders", i): ORDERS_END - COMMITTED["orders", i] for i in range(3)}
    unread["audit", 0] = len(original["audit", 0])
    assert_resumed(resume_billing(paceline), original, unread)

    write_orders(paceline, range(ORDERS_END, ORDERS_END + 1000))
    end = ORDERS_END - ORDERS_START + 1000
    unread = {("orders", 0): 3000, ("orders", 1): 50, ("orders", 2): 0}
    commit_billing(paceline, {partition: end - count for partition, count in unread.items()})
    idle = {partition for partition in EVERY_PARTITION if partition[0] != "orders"}
    await_uncopied(terminal, "uncopied $PACELINE", idle)
    offsets = await_billing(kafka, ("orders", 2), ORDERS_END + 1000)
    stop(reverse_mirror)

    assert offsets["orders", 0] == COMMITTED["orders", 0]
    everything = contents(paceline)
    assert_same(contents(kafka), everything)
    assert_resumed(resume_billing(kafka), everything, unread)
