"""Paceline alone: one shard against two, and ten times the partitions, connections and log."""

import os
import resource
import time
from contextlib import ExitStack

from harness.topic import await_topic

from .contenders import PACELINE, running
from .generator import create_topic
from .producing import SMALL
from .results import Bound
from .session import Session

_CREATING = "Creating {:,} partitions"
_OPENING = "Opening {:,} connections to each broker"
_RECOVERING = "Recovering {:,} MB after kill -9 of all"

_GROWTH = 10
_PARTITIONS, _CONNECTIONS, _MEGABYTES = 400, 200, 100  # The smaller job of each pair.

# Time and memory may grow as fast as the job, and no faster.
BOUNDS = [
    Bound(
        f"{load.format(size * _GROWTH)}, against {size}",
        unit,
        _GROWTH,
        load.format(size * _GROWTH),
        load.format(size),
    )
    for load, size in (
        (_CREATING, _PARTITIONS),
        (_OPENING, _CONNECTIONS),
        (_RECOVERING, _MEGABYTES),
    )
    for unit in ("s", "MB a broker")
]


def _shards(session: Session, count: int) -> None:
    with running(PACELINE, shards=count) as contender:
        run, load = SMALL.run(contender), f"{SMALL.load}, num.shards={count}"
    session.results.add(PACELINE, load, "CPU-s/GB", run.cpu_per_gigabyte)
    session.results.add(PACELINE, load, "MB/s", run.megabytes_per_second)


def _record_growth(session: Session, load: str, seconds: float, megabytes: float) -> None:
    session.results.add(PACELINE, load, "s", seconds)
    session.results.add(PACELINE, load, "MB a broker", megabytes)


def _partitions(session: Session, count: int) -> None:
    with running(PACELINE) as contender:
        seconds = create_topic(contender, count)[1].seconds
        load = _CREATING.format(count)
        _record_growth(session, load, seconds, contender.megabytes_per_broker())


def _connections(session: Session, count: int) -> None:
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with running(PACELINE) as contender, ExitStack() as stack:
        start = time.monotonic()
        for broker in contender.cluster.running_brokers * count:
            stack.enter_context(broker.connect()).call("Heartbeat", group_id="nobody")
        seconds, load = time.monotonic() - start, _OPENING.format(count)
        _record_growth(session, load, seconds, contender.megabytes_per_broker())


def _log_size(session: Session, megabytes: int) -> None:
    with running(PACELINE) as contender:
        topic, cluster = create_topic(contender, 6)[0], contender.cluster
        for _ in range(megabytes // 100):
            topic.run("write", records=100_000)
        os.sync()
        cluster.kill(1, 2, 3)
        start = time.monotonic()
        await_topic(cluster.start(1, 2, 3), topic.name).await_full_isr()
        seconds, load = time.monotonic() - start, _RECOVERING.format(megabytes)
        _record_growth(session, load, seconds, contender.megabytes_per_broker())
        topic.read_back()


def scaling(session: Session) -> None:
    session.stop_contenders()
    jobs = [
        (_shards, 1, 2),
        (_partitions, _PARTITIONS, _PARTITIONS * _GROWTH),
        (_connections, _CONNECTIONS, _CONNECTIONS * _GROWTH),
        (_log_size, _MEGABYTES, _MEGABYTES * _GROWTH),
    ]
    for measure, *sizes in jobs:
        for size in session.in_turn(sizes):
            measure(session, size)
