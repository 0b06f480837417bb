"""Real clients as members of a group, behind the command that tests/clients/README.md describes."""

import sys
from dataclasses import dataclass
from typing import NamedTuple

from .clients import BARE_JVM
from .paths import ROOT, TOOLS
from .process import Command
from .watched_group import WatchedGroup


class Record(NamedTuple):
    partition: int
    offset: int
    value: str


@dataclass(frozen=True)
class GroupClient:
    """`protocol` and `assignor` are what the program and its settings are expected to choose."""

    name: str
    program: Command
    protocol: str
    assignor: str
    settings: str = ""

    def __str__(self) -> str:
        return self.name


class Member:
    def __init__(self, client: GroupClient, group: WatchedGroup, *, writing: bool = False) -> None:
        topic = group.topic
        partitions = len(topic.states()) if writing else 0
        arguments: Command = [topic.cluster.bootstrap, topic.name, group.name, partitions]
        command = [*client.program, *arguments, *client.settings.split()]
        self._process = topic.cluster.sandbox.spawn(client.name, command)

    def written(self) -> list[Record]:
        return self._reported("wrote")

    def read(self) -> list[Record]:
        return self._reported("read")

    def leave(self) -> None:
        self._process.expect_exit()
        self._process.close_input()
        assert self._process.await_exit() == 0, self._process.log()[-3000:]

    def _reported(self, event: str) -> list[Record]:
        lines = (line.split(" ", 3) for line in self._process.printed_lines())
        return [Record(int(p), int(offset), value) for e, p, offset, value in lines if e == event]


def _java(*classpath: str, main_class: str) -> Command:
    return [*BARE_JVM, "-classpath", ":".join(f"{TOOLS}/{path}" for path in classpath), main_class]


_JAVA = _java("java-member", "jars/*", main_class="Member")
_SPRING = _java("spring-member/classes", "spring-member/jars/*", main_class="member.Member")
_CONFLUENT: Command = [sys.executable, ROOT / "tests/clients/members/python/on_confluent_kafka.py"]
_KAFKA_PYTHON: Command = [sys.executable, ROOT / "tests/clients/members/python/on_kafka_python.py"]

# A member learns of a rebalance from a heartbeat, by default up to three seconds later.
_CLASSIC = "heartbeat.interval.ms=200"
_COOPERATIVE = (
    f"{_CLASSIC} "
    "partition.assignment.strategy=org.apache.kafka.clients.consumer.CooperativeStickyAssignor"
)
_CONSUMER = "group.protocol=consumer"

JAVA_EAGER = GroupClient("java-eager", _JAVA, "classic", "range", _CLASSIC)
JAVA_COOPERATIVE = GroupClient(
    "java-cooperative", _JAVA, "classic", "cooperative-sticky", _COOPERATIVE
)
JAVA_CONSUMER = GroupClient("java-consumer", _JAVA, "consumer", "uniform", _CONSUMER)
SPRING = GroupClient("spring", _SPRING, "classic", "range")
CONFLUENT_CLASSIC = GroupClient("confluent-classic", _CONFLUENT, "classic", "range", _CLASSIC)
CONFLUENT_CONSUMER = GroupClient("confluent-consumer", _CONFLUENT, "consumer", "uniform", _CONSUMER)
KAFKA_PYTHON = GroupClient("kafka-python", _KAFKA_PYTHON, "classic", "range")
FRANZ_GO = GroupClient("franz-go", [TOOLS / "go-members/franz-go"], "classic", "cooperative-sticky")
SARAMA = GroupClient("sarama", [TOOLS / "go-members/sarama"], "classic", "range")
KAFKAJS = GroupClient(
    "kafkajs", ["node", TOOLS / "kafkajs-member/member.js"], "classic", "RoundRobinAssigner"
)
