"""Three brokers and a controller of either kind, from the same settings."""

import ctypes
import functools
import os
import re
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from harness.cluster import Cluster
from harness.kafka import format_for_kafka, turn_into_kafka
from harness.node import Node, Settings
from harness.paths import TOOLS
from harness.process import Command, Process
from harness.sandbox import Sandbox

PACELINE, KAFKA, RELAY = "Paceline", "Kafka", "Relay"

_SETTINGS: Settings = {
    "min.insync.replicas": 2,
    # So that one run's files are gone before the next. Zero would keep Kafka's scheduler busy.
    "log.segment.delete.delay.ms": 500,
    "log.initial.task.delay.ms": 0,
}

JAVA = f"{os.environ['JAVA_HOME']}/bin/java" if "JAVA_HOME" in os.environ else "java"
JAVA_WITH_JARS: Command = [
    JAVA,
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
    "-classpath",
    f"{TOOLS}/jars/*",
]

# What kafka-server-start.sh gives a broker.
_BROKER_JVM: Command = [
    *JAVA_WITH_JARS,
    *("-Xms1G", "-Xmx1G", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20", "-XX:MaxInlineLevel=15"),
    *("-XX:InitiatingHeapOccupancyPercent=35", "-XX:+ExplicitGCInvokesConcurrent"),
    # So that no compiler thread ends, and takes its share of the CPU time out of sight.
    "-XX:-UseDynamicNumberOfCompilerThreads",
]


@dataclass(frozen=True)
class Contender:
    name: str
    cluster: Cluster

    def cpu_seconds(self) -> float:
        """Of all four nodes, without the JVMs' compilers, which a long run would see fall quiet."""
        nodes = [node for node in self.cluster.nodes.values() if node.is_running()]
        return _cpu_seconds(nodes) - sum(map(_compiler_seconds, nodes))

    def megabytes_per_broker(self) -> float:
        brokers = self.cluster.running_brokers
        return sum(map(_resident_megabytes, brokers)) / len(brokers)

    def wipe(self, broker: int) -> None:
        shutil.rmtree(self.cluster[broker].data_dir)
        if self.name == KAFKA:
            format_for_kafka(self.cluster[broker])


@contextmanager
def prepared(
    name: str, shards: int | None = None, more: Settings | None = None
) -> Iterator[Contender]:
    """Its nodes are not started yet."""
    with Sandbox() as sandbox:
        cluster = Cluster(sandbox, settings={**_SETTINGS, **(more or {})}, shards=shards)
        if name == KAFKA:
            for node in cluster.nodes.values():
                turn_into_kafka(node, _BROKER_JVM)
        yield Contender(name, cluster)


@contextmanager
def running(
    name: str, shards: int | None = None, more: Settings | None = None
) -> Iterator[Contender]:
    with prepared(name, shards, more) as contender:
        contender.cluster.start()
        yield contender


@functools.cache
def _compiler_threads(process: Process) -> list[Path]:
    names = Path(f"/proc/{process.pid}/task").glob("*/comm")
    threads = []
    for name in names:
        with suppress(FileNotFoundError, ProcessLookupError):  # Some other thread has just ended.
            threads += [name.parent] if "CompilerThre" in name.read_text() else []
    return threads


def _compiler_seconds(node: Node) -> float:
    threads = _compiler_threads(node.process)
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def _cpu_seconds(nodes: Iterable[Node]) -> float:
    """The ticks in /proc would be too coarse for an idle node."""
    total, clock, libc = 0.0, ctypes.c_int(), ctypes.CDLL(None)
    for node in nodes:
        if error := libc.clock_getcpuclockid(node.process.pid, ctypes.byref(clock)):
            raise OSError(error, os.strerror(error))
        total += time.clock_gettime(clock.value)
    return total


def _resident_megabytes(node: Node) -> float:
    status = Path(f"/proc/{node.process.pid}/status").read_text()
    (kibibytes,) = re.findall(r"VmRSS:\s+(\d+)", status)
    return int(kibibytes) * 1024 / 1e6
