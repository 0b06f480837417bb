"""Writing: bursts of several shapes, a steady stream, and one record at a time."""

import os
import re
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass

from harness.paths import PACELINE as PACELINE_PROGRAM
from harness.process import output_of

from .contenders import JAVA_WITH_JARS, RELAY, Contender
from .generator import RECORD_BYTES, Flags, Run, scratch_topic, touch_free_memory
from .results import Bound
from .session import Session

STEADY: Flags = {"rate": 10_000_000 // RECORD_BYTES, "linger": "5ms"}


@dataclass(frozen=True)
class Burst:
    load: str
    partitions: int
    records: int
    batch: int = 1_000_000
    codec: str = "none"
    settings: str = ""
    cpu_target: float | None = None
    speed_target: float | None = None
    has_relay: bool = False

    def run(self, contender: Contender) -> Run:
        with scratch_topic(contender, self.partitions, self.settings) as topic:
            return topic.run("write", records=self.records, batch=self.batch, codec=self.codec)

    def record(self, session: Session, contender: str, run: Run) -> None:
        add = session.results.add
        add(contender, self.load, "CPU-s/GB", run.cpu_per_gigabyte, self.cpu_target)
        add(contender, self.load, "MB/s", run.megabytes_per_second, self.speed_target)

    def measure(self, session: Session, warm_up_share: float = 1) -> None:
        session.warm_up(self.run, warm_up_share)
        for contender in session.in_turn(session.contenders()):
            self.record(session, contender.name, self.run(contender))
            if self.has_relay and contender is session.contenders()[-1]:
                self.record(session, RELAY, self._run_relay())

    def _run_relay(self) -> Run:
        """Its turn follows the deletion of a topic, so a first run is not counted."""
        batches = self.records * RECORD_BYTES // self.batch
        run_relay(self.batch, batches, window=4 << 20)
        os.sync()
        return run_relay(self.batch, batches, window=4 << 20)


LARGE = Burst("1 MB batches", 6, 300_000, cpu_target=3, speed_target=2, has_relay=True)
SMALL = Burst("16 KiB batches", 6, 200_000, 16_384, cpu_target=6, speed_target=3, has_relay=True)
WIDE = Burst("1,000 partitions", 1000, 100_000, cpu_target=5, speed_target=3)

BOUNDS = [Bound(f"{LARGE.load}, against the relay", "CPU-s/GB", 1.5, LARGE.load, LARGE.load, RELAY)]

# Kafka has compiled nearly all of their code by then, so these warm up for less time.
_VARIATIONS = [
    Burst("1 MB batches, lz4", 6, 200_000, codec="lz4"),
    Burst("1 MB batches, zstd", 6, 100_000, codec="zstd"),
    Burst("flush.messages=1, 1 partition", 1, 20_000, 16_384, settings="flush.messages=1"),
    Burst("flush.messages=1, 100 partitions", 100, 20_000, 16_384, settings="flush.messages=1"),
]


def run_relay(batch_bytes: int, batches: int, window: int) -> Run:
    with tempfile.TemporaryDirectory(prefix="paceline-relay-") as folder:
        touch_free_memory(4 * batch_bytes * batches)
        relay = PACELINE_PROGRAM.with_name("paceline-relay")
        printed = output_of([relay, folder, batch_bytes, batches, max(window // batch_bytes, 1)])
    seconds, cpu_seconds, p50, p99 = map(float, printed.split())
    return Run(
        batch_bytes * batches // RECORD_BYTES, seconds, cpu_seconds, {"p50": p50, "p99": p99}
    )


def large_batches(session: Session) -> None:
    LARGE.measure(session, warm_up_share=2)  # The JVMs are new.


def small_batches(session: Session) -> None:
    SMALL.measure(session)


def variations(session: Session) -> None:
    for burst in _VARIATIONS:
        burst.measure(session, warm_up_share=0.1)


def many_partitions(session: Session) -> None:
    with ExitStack() as stack:
        topics = {
            contender.name: stack.enter_context(scratch_topic(contender, WIDE.partitions))
            for contender in session.contenders()
        }

        def burst(contender: Contender) -> Run:
            os.sync()  # Or the last burst would be written back during this one.
            return topics[contender.name].run("write", records=WIDE.records)

        session.warm_up(burst)
        for contender in session.in_turn(session.contenders()):
            WIDE.record(session, contender.name, burst(contender))


def one_at_a_time(session: Session) -> None:
    records = 5000

    def write(contender: Contender) -> Run:
        with scratch_topic(contender, 1) as topic:
            return topic.run("write", records=records, buffer=1)

    def record(name: str, run: Run) -> None:
        for rank, target in (("p50", 2), ("p99", 5)):
            session.results.add(
                name, "One record at a time", f"{rank} µs", run.latency[rank] * 1e6, target
            )

    session.warm_up(write)
    for contender in session.in_turn(session.contenders()):
        record(contender.name, write(contender))
        if contender is session.contenders()[-1]:
            record(RELAY, run_relay(RECORD_BYTES, records, window=1))


def steady(session: Session) -> None:
    def write(contender: Contender) -> Run:
        with scratch_topic(contender, 6) as topic:
            return topic.run("write", records=50_000, **STEADY)

    session.warm_up(write)
    for contender in session.in_turn(session.contenders()):
        session.results.add(
            contender.name, "Steady 10 MB/s, 5 ms linger", "cores", write(contender).cores, 8
        )


def kafkas_tools(session: Session) -> None:
    records = 200_000

    def run_tool(contender: Contender, tool: str, flags: str, speed: str) -> None:
        program = [*JAVA_WITH_JARS, "-Xmx512M", f"org.apache.kafka.tools.{tool}"]
        flags += f" --bootstrap-server {contender.cluster.bootstrap} --num-records {records}"
        before = contender.cpu_seconds()
        printed = output_of([*program, *flags.split()])
        cpu = contender.cpu_seconds() - before
        found = re.search(speed, printed)
        assert found, f"{tool} did not move {records} records:\n{printed}"
        run = Run(records, records / float(found[1]), cpu)
        Burst(f"Kafka's {tool}", 6, records).record(session, contender.name, run)

    for contender in session.in_turn(session.contenders()):
        with scratch_topic(contender, 6) as topic:
            touch_free_memory(5 * records * RECORD_BYTES)
            writing = f"--topic {topic.name} --record-size {RECORD_BYTES} --throughput -1"
            run_tool(
                contender, "ProducerPerformance", writing, rf"{records} records sent, ([\d.]+)"
            )
            # The last column is the rate without the time that joining the group took.
            reading = f"--topic {topic.name} --timeout 60000"
            run_tool(contender, "ConsumerPerformance", reading, r", 200\d\d\d, .*, ([\d.]+)\n")
