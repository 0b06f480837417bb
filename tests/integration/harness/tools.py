"""Command-line tools: Paceline's own, and the Kafka scripts whose flags they take."""

import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .clients import JVM
from .paths import PACELINE
from .process import Command, output_of, run


@dataclass(frozen=True)
class Tool:
    program: Command

    def succeed(self, bootstrap: str, flags: str, stdin: str = "") -> str:
        return output_of(self._command(bootstrap, flags), stdin)

    def attempt(self, bootstrap: str, flags: str) -> subprocess.CompletedProcess[str]:
        return run(self._command(bootstrap, flags))

    def _command(self, bootstrap: str, flags: str) -> Command:
        return [*self.program, "--bootstrap-server", bootstrap, *flags.split()]


def _kafka_tool(main_class: str) -> Tool:
    return Tool([*JVM, f"org.apache.kafka.tools.{main_class}"])


def kafka_dump_log(segments: Sequence[Path], flags: str) -> str:
    program = _kafka_tool("DumpLogSegments").program
    return output_of([*program, "--files", ",".join(map(str, segments)), *flags.split()])


ACLS = Tool([PACELINE, "acls"])
TOPICS = Tool([PACELINE, "topics"])
CONFIGS = Tool([PACELINE, "configs"])
PRODUCE = Tool([PACELINE, "produce"])
CONSUME = Tool([PACELINE, "consume"])
KAFKA_ACLS = _kafka_tool("AclCommand")
KAFKA_TOPICS = _kafka_tool("TopicCommand")
KAFKA_CONFIGS = _kafka_tool("ConfigCommand")
KAFKA_CONSOLE_PRODUCER = _kafka_tool("ConsoleProducer")
KAFKA_CONSOLE_CONSUMER = _kafka_tool("consumer.ConsoleConsumer")
KAFKA_CONSUMER_GROUPS = _kafka_tool("consumer.group.ConsumerGroupCommand")
KAFKA_LEADER_ELECTION = _kafka_tool("LeaderElectionCommand")
KAFKA_REASSIGN_PARTITIONS = _kafka_tool("reassign.ReassignPartitionsCommand")
KAFKA_LOG_DIRS = _kafka_tool("LogDirsCommand")
KAFKA_METADATA_QUORUM = _kafka_tool("MetadataQuorumCommand")
KAFKA_TRANSACTIONS = _kafka_tool("TransactionsCommand")
KAFKA_GET_OFFSETS = _kafka_tool("GetOffsetShell")
KAFKA_DELETE_RECORDS = _kafka_tool("DeleteRecordsCommand")
KAFKA_PRODUCER_PERF_TEST = _kafka_tool("ProducerPerformance")
KAFKA_CONSUMER_PERF_TEST = _kafka_tool("ConsumerPerformance")


def labelled_rows(output: str) -> list[dict[str, str]]:
    """Parses lines of `Label: value` pairs, as `topics --describe` prints them."""
    pair = re.compile(r"(\w+): ?(?!\w+:)(\S*)")
    return [dict(pair.findall(line)) for line in output.splitlines() if line.strip()]


def table_rows(output: str, first_heading: str) -> list[dict[str, str]]:
    """Parses tables whose cells hold no spaces and are never empty. The heading may repeat."""
    headings: list[str] = []
    rows = []
    for cells in map(str.split, output.splitlines()):
        if cells[:1] == [first_heading]:
            headings = cells
        elif cells and headings:
            rows.append(dict(zip(headings, cells, strict=True)))
    return rows
