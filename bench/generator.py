"""Runs the load generator in bench/load, and reads the brokers' clocks around its work."""

import json
import mmap
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

from harness import admin
from harness.errors import Error
from harness.paths import TOOLS
from harness.process import tied_to_this_process
from harness.topic import fresh_name
from harness.waiting import wait_for

from .contenders import Contender

RECORD_BYTES = 1024
_LONGEST_RUN_SECONDS = 600

Flags = dict[str, str | int]


@dataclass(frozen=True)
class Run:
    records: int
    seconds: float
    cpu_seconds: float  # The nodes', without the client's.
    latency: dict[str, float] = field(default_factory=dict)

    @property
    def megabytes_per_second(self) -> float:
        return self.records * RECORD_BYTES / 1e6 / self.seconds

    @property
    def cpu_per_gigabyte(self) -> float:
        return self.cpu_seconds / (self.records * RECORD_BYTES / 1e9)

    @property
    def cores(self) -> float:
        return self.cpu_seconds / self.seconds


class Job:
    """One run of the generator, which has prepared and waits for the word."""

    def __init__(self, stack: ExitStack, contender: Contender, mode: str, flags: Flags) -> None:
        options = {"brokers": contender.cluster.bootstrap, **flags}
        command = [f"{TOOLS}/load", *(f"-{name}={value}" for name, value in options.items()), mode]
        self._child = subprocess.Popen(
            tied_to_this_process(["timeout", _LONGEST_RUN_SECONDS, *command]),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        stack.enter_context(self._child)
        stack.callback(self._child.terminate)
        self._contender, self._records = contender, int(flags.get("records", 0))
        self._cpu_before = 0.0
        self._next_line()

    def start(self) -> None:
        assert self._child.stdin
        self._cpu_before = self._contender.cpu_seconds()
        print(file=self._child.stdin, flush=True)

    def finish(self) -> Run:
        figures = json.loads(self._next_line())
        cpu = self._contender.cpu_seconds() - self._cpu_before
        return Run(self._records, figures.pop("seconds"), cpu, figures)

    def _next_line(self) -> str:
        assert self._child.stdout
        line: str = self._child.stdout.readline()
        assert line, f"the load generator failed: {self._child.args!r}"
        return line


def touch_free_memory(size: int) -> None:
    """A hypervisor may take free pages away, and faulting them back would double a run's cost."""
    mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | mmap.MAP_POPULATE).close()


@dataclass
class LoadedTopic:
    contender: Contender
    name: str
    partitions: int
    records: int = 0

    def job(self, stack: ExitStack, mode: str, **flags: str | int) -> Job:
        if mode == "write":
            self.records += int(flags["records"])
        own: Flags = {"topic": self.name, "partitions": self.partitions}
        return Job(stack, self.contender, mode, own | flags)

    def run(self, mode: str, **flags: str | int) -> Run:
        with ExitStack() as stack:
            job = self.job(stack, mode, **flags)
            if mode == "write":
                touch_free_memory(4 * int(flags["records"]) * RECORD_BYTES)
            job.start()
            return job.finish()

    def read_back(self) -> Run:
        return self.run("read", records=self.records)

    def delete(self) -> None:
        cluster = self.contender.cluster
        deleted = admin.try_delete(cluster, self.name)
        assert deleted.error_code == Error.NONE, deleted
        folders = [broker.data_dir for broker in cluster.running_brokers]
        wait_for(
            f"the files of {self.name} to go",
            lambda: [
                f for d in folders for p in (f"{self.name}-*", "*.deleted") for f in d.glob(p)
            ],
            lambda left: not left,
            seconds=_LONGEST_RUN_SECONDS,
        )


def create_topic(
    contender: Contender, partitions: int, settings: str = ""
) -> tuple[LoadedTopic, Run]:
    """The run lasts until every partition has acknowledged a write."""
    topic = LoadedTopic(contender, fresh_name(), partitions)
    return topic, topic.run("create", settings=settings)


@contextmanager
def scratch_topic(
    contender: Contender, partitions: int, settings: str = ""
) -> Iterator[LoadedTopic]:
    """Afterwards all that was written is read back and checked."""
    topic, _ = create_topic(contender, partitions, settings)
    yield topic
    topic.read_back()
    topic.delete()
