"""Measures Paceline's headline figures, on fresh loopback clusters of real processes.

Run it as build/tools/venv/bin/python bench/headline.py [--runs N] [FIGURE...]
"""

import argparse
import ctypes
import itertools
import os
import re
import statistics
import sys
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests/integration"))

from harness.clients import FRANZ_GO, FRANZ_GO_WITH_DEFAULTS, LIBRDKAFKA, Client
from harness.cluster import SEPARATE_CONTROLLER, THREE_COMBINED, Cluster, Layout
from harness.node import Node
from harness.process import output_of
from harness.sandbox import Sandbox
from harness.stream import Stream
from harness.topic import create_partition, create_topic

PARTITIONS = 6
RECORD_BYTES = 1024
BURST_RECORDS = 300_000
IDLE_SECONDS = 5
# Over five seconds' worth, which is how long franz-go by default waits between metadata requests.
RECORDS_BEFORE_KILL = 5500


def default_cluster(sandbox: Sandbox, layout: Layout = SEPARATE_CONTROLLER) -> Cluster:
    return Cluster(sandbox, layout, shards=None)


def cpu_seconds(nodes: Iterable[Node]) -> float:
    """Reads the processes' CPU clocks, since the ticks in /proc are too coarse for an idle one."""
    total, clock = 0.0, ctypes.c_int()
    for node in nodes:
        if error := ctypes.CDLL(None).clock_getcpuclockid(node.process.pid, ctypes.byref(clock)):
            raise OSError(error, os.strerror(error))
        total += time.clock_gettime(clock.value)
    return total


def resident_megabytes(node: Node) -> float:
    status = Path(f"/proc/{node.process.pid}/status").read_text()
    (kibibytes,) = re.findall(r"VmRSS:\s+(\d+)", status)
    return int(kibibytes) * 1024 / 1e6


def report(label: str, samples: Sequence[float], unit: str, decimals: int = 0) -> None:
    median, low, high = (f"{f(samples):.{decimals}f}" for f in (statistics.median, min, max))
    print(f"  {label:<52}{median:>8} {unit:<12}({low} to {high})", flush=True)


def run_burst(batch_bytes: int) -> tuple[float, float]:
    """Returns megabytes a second, and the nodes' CPU-seconds a gigabyte."""
    with Sandbox() as sandbox:
        cluster = default_cluster(sandbox).start()
        topic = create_topic(cluster, partitions=PARTITIONS, replication_factor=3)
        shape = (PARTITIONS, BURST_RECORDS)
        load = FRANZ_GO_WITH_DEFAULTS.command("load", topic, *shape, RECORD_BYTES, batch_bytes)

        cpu_before = cpu_seconds(cluster.nodes.values())
        seconds = float(output_of(load))
        cpu = cpu_seconds(cluster.nodes.values()) - cpu_before

        read = int(output_of(FRANZ_GO_WITH_DEFAULTS.command("read-back", topic, *shape)))
        stored = sum(partition.high_watermark() for partition in topic.partitions())
        assert read == stored == BURST_RECORDS, f"stored {stored} records and read {read}"
        assert all(state.is_fully_replicated() for state in topic.states()), "the ISR shrank"
    payload = BURST_RECORDS * RECORD_BYTES
    return payload / 1e6 / seconds, cpu / (payload / 1e9)


def throughput(runs: int) -> None:
    print(
        f"Throughput: RF=3, acks=all, idempotent, {PARTITIONS} partitions, bursts of"
        f" {BURST_RECORDS:,} records of {RECORD_BYTES} bytes, read back and counted.\n"
        "  franz-go with compression off, 32,768 buffered records and the batch limit shown.\n"
        "  CPU is that of the three brokers and the controller, and payload is counted once."
    )
    sizes = {"1 MB": 1_000_000, "16 KiB": 16_384}
    # The sizes take turns, so that a change in the machine's load falls on both.
    rounds = [{name: run_burst(size) for name, size in sizes.items()} for _ in range(runs)]
    for name in sizes:
        report(f"{name} batches", [bursts[name][0] for bursts in rounds], "MB/s")
        report(f"{name} batches", [bursts[name][1] for bursts in rounds], "CPU-s/GB", 2)


def run_failover(layout: Layout, client: Client) -> float:
    """Returns the longest wait between two acknowledgements around the kill, in milliseconds."""
    with Sandbox() as sandbox:
        cluster = default_cluster(sandbox, layout).start()
        active = cluster.active_controller().id
        replicas = sorted(layout.brokers, key=lambda broker: broker != active)
        stream = Stream(create_partition(cluster, *replicas).topic, client)
        stream.await_progress(RECORDS_BEFORE_KILL)
        assert cluster.active_controller().id == active, "the active controller changed"

        last_before = len(stream.acks()) - 1
        cluster.kill(replicas[0])
        time.sleep(1)  # Polling now would take a core from the failover being timed.
        stream.await_progress(100)

        stream.finish_and_audit()
        times = [ack.microseconds for ack in stream.acks()[last_before:]]
    return max(later - earlier for earlier, later in itertools.pairwise(times)) / 1000


def failover(runs: int) -> None:
    print(
        "Write gap after kill -9: the longest wait between acknowledgements, at one record a ms.\n"
        "  librdkafka has enable.idempotence=true. franz-go has compression off and stops on data\n"
        "  loss; eager also sets MetadataMinAge and the retry backoff to 50 ms."
    )
    victims = {"leader": SEPARATE_CONTROLLER, "leader and active controller": THREE_COMBINED}
    clients = {
        "librdkafka": LIBRDKAFKA,
        "franz-go": FRANZ_GO_WITH_DEFAULTS,
        "franz-go eager": FRANZ_GO,
    }
    for (victim, layout), (name, client) in itertools.product(victims.items(), clients.items()):
        report(f"{victim}, {name}", [run_failover(layout, client) for _ in range(runs)], "ms")


def run_startup(layout: Layout) -> float:
    with Sandbox() as sandbox:
        cluster = default_cluster(sandbox, layout)
        started_at = time.monotonic()
        create_partition(cluster.start(), 1, 2, 3).write("first")
        return (time.monotonic() - started_at) * 1000


def startup(runs: int) -> None:
    print(
        "Start-up: from empty directories to a new topic's first write with three in-sync replicas."
    )
    run_startup(SEPARATE_CONTROLLER)  # Loads the harness's message definitions, off the clock.
    layouts = {
        "three brokers and a controller": SEPARATE_CONTROLLER,
        "three combined nodes": THREE_COMBINED,
    }
    for name, layout in layouts.items():
        report(name, [run_startup(layout) for _ in range(runs)], "ms")


def idle(runs: int) -> None:
    print(f"Idle: each broker over {IDLE_SECONDS} s, holding {PARTITIONS} small RF=3 partitions.")
    memory: list[float] = []
    cpu: list[float] = []
    for _ in range(runs):
        with Sandbox() as sandbox:
            cluster = default_cluster(sandbox).start()
            for partition in create_topic(
                cluster, partitions=PARTITIONS, replication_factor=3
            ).partitions():
                partition.write("only")
            before = {broker: cpu_seconds([broker]) for broker in cluster.running_brokers}
            time.sleep(IDLE_SECONDS)
            cpu += [100 * (cpu_seconds([b]) - used) / IDLE_SECONDS for b, used in before.items()]
            memory += [resident_megabytes(broker) for broker in before]
    report("resident memory", memory, "MB", 1)
    report("CPU", cpu, "% of a core", 2)


FIGURES = {figure.__name__: figure for figure in (throughput, failover, startup, idle)}


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures Paceline's headline figures.")
    parser.add_argument("--runs", type=int, default=5, help="runs for each figure (default 5)")
    parser.add_argument("figures", nargs="*", help=f"any of {', '.join(FIGURES)} (default all)")
    arguments = parser.parse_args()
    if arguments.runs < 1 or not set(arguments.figures) <= FIGURES.keys():
        parser.error(f"give at least one run, and figures among {', '.join(FIGURES)}")

    cores = len(os.sched_getaffinity(0))
    print(
        f"Medians and ranges of {arguments.runs} runs on {cores} cores. Nodes use their defaults."
    )
    for name in arguments.figures or FIGURES:
        print()
        FIGURES[name](arguments.runs)


if __name__ == "__main__":
    main()
