"""The real clients, behind the commands that tests/clients/README.md describes."""

import json
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .paths import ROOT, TOOLS
from .process import Command, Process, output_of
from .topic import Topic
from .waiting import wait_for

# These runs are short, so the optimising compiler and a parallel collector only cost time.
BARE_JVM: Command = [
    "java",
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
]
JVM: Command = [*BARE_JVM, "-classpath", f"{TOOLS}/classes:{TOOLS}/jars/*"]


class Follower:
    """A consumer that reads a topic from its beginning, and keeps up with it."""

    def __init__(self, process: Process, partitions: int) -> None:
        self._process = process
        self._partitions = partitions

    def finish_after(self, count: int) -> list[list[str]]:
        """Each partition's values, once `count` have been seen in all."""
        wait_for(
            f"{self._process.name} to read {count} records",
            lambda: len(self._process.printed_lines()),
            lambda seen: seen >= count,
        )
        self._process.destroy()
        values: list[list[str]] = [[] for _ in range(self._partitions)]
        for line in self._process.printed_lines():
            partition, offset, value = line.split(" ", 2)
            assert int(offset) == len(values[int(partition)]), f"offsets jump at: {line}"
            values[int(partition)].append(value)
        return values


class CommittedFollower:
    """The same with `read_committed`, for which markers and aborted records leave gaps."""

    def __init__(self, process: Process, partitions: int) -> None:
        self._process = process
        self._values: list[list[str]] = [[] for _ in range(partitions)]

    def values(self) -> list[list[str]]:
        """What it has read of each partition so far."""
        for line in self._process.take_new_lines():
            partition, _, value = line.split(" ", 2)
            self._values[int(partition)].append(value)
        return self._values

    def await_exactly(self, expected: list[list[str]]) -> None:
        read = wait_for(
            f"{self._process.name} to read {expected}",
            self.values,
            lambda values: sum(map(len, values)) >= sum(map(len, expected)),
        )
        assert read == expected


class Transactor:
    """A transactional producer that takes one step at a time."""

    def __init__(self, process: Process) -> None:
        self.process = process

    def attempt(self, step: str) -> str:
        Path(f"/proc/{self.process.pid}/fd/0").write_text(f"{step}\n")
        (answer,) = wait_for(f"{self.process.name} to answer {step!r}", self.process.take_new_lines)
        return answer

    def do(self, *steps: str) -> None:
        for step in steps:
            answer = self.attempt(step)
            assert answer == "ok", f"{self.process.name}, told to {step}: {answer}"


@dataclass(frozen=True)
class Client:
    name: str
    program: Command

    def __str__(self) -> str:
        return self.name

    def command(self, verb: str, topic: Topic, *arguments: str | int) -> Command:
        return [*self.program, verb, topic.cluster.bootstrap, topic.name, *arguments]

    def produce(self, topic: Topic, values: Sequence[str], codec: str = "none") -> None:
        output_of(self.command("produce", topic, codec), "".join(f"{v}\n" for v in values))

    def follow(self, topic: Topic) -> Follower:
        partitions = len(topic.states())
        command = self.command("follow", topic, partitions)
        return Follower(topic.cluster.sandbox.spawn(f"{self}-consumer", command), partitions)

    def follow_committed(self, topic: Topic) -> CommittedFollower:
        partitions = len(topic.states())
        command = self.command("follow-committed", topic, partitions)
        process = topic.cluster.sandbox.spawn(f"{self}-consumer", command)
        return CommittedFollower(process, partitions)

    def transact(self, topic: Topic, name: str, source: Topic | None = None) -> Transactor:
        """`name` is the transactional id, and the group in which it reads `source`."""
        command = self.command("transact", topic, name, *([source.name] if source else []))
        return Transactor(topic.cluster.sandbox.spawn(f"{self}-transactor", command))

    def describe(self, topic: Topic) -> list[dict[str, Any]]:
        return [
            json.loads(line) for line in output_of(self.command("describe", topic)).splitlines()
        ]


class _Kcat(Client):
    def command(self, verb: str, topic: Topic, *arguments: str | int) -> Command:
        flags: dict[str, Command] = {
            "produce": ["-P", "-p", 0, "-z", *arguments],
            "follow": ["-C", "-o", "beginning", "-u", "-f", r"%p %o %s\n"],
        }
        return [*self.program, "-b", topic.cluster.bootstrap, "-t", topic.name, *flags[verb]]


LIBRDKAFKA = Client("librdkafka", [sys.executable, ROOT / "tests/clients/librdkafka/client.py"])
KCAT = _Kcat("kcat", ["kcat"])
JAVA = Client("java", [*JVM, "Client"])
FRANZ_GO = Client("franz-go", [TOOLS / "franz-go-client", "-eager"])
