"""Reading: at the tail, from the start, and from the disk beside live writes."""

import os
import time
from contextlib import ExitStack

from .contenders import Contender
from .generator import (
    RECORD_BYTES,
    LoadedTopic,
    Run,
    create_topic,
    scratch_topic,
    touch_free_memory,
)
from .producing import STEADY, Burst
from .session import Session

_TAIL = Burst("Writing and reading at the tail", 6, 100_000, cpu_target=1, speed_target=1)
_START = Burst("Reading from the start", 6, 600_000, cpu_target=1, speed_target=1)
_COLD = "Reading from disk beside 10 MB/s of writes"

# Records are old after two of Paceline's checkpoint intervals, which are a minute each.
_SECONDS_UNTIL_OLD = 125


def _follow_a_burst(contender: Contender) -> Run:
    """The run is the reader's, and so counts the brokers' work for the writer too."""
    with scratch_topic(contender, _TAIL.partitions) as topic, ExitStack() as stack:
        writer = topic.job(stack, "write", records=_TAIL.records, batch=16_384)
        reader = topic.job(stack, "read", records=_TAIL.records)
        touch_free_memory(4 * _TAIL.records * RECORD_BYTES)
        reader.start()
        writer.start()
        writer.finish()
        return reader.finish()


def _evict_from_page_cache(topic: LoadedTopic) -> None:
    os.sync()
    for broker in topic.contender.cluster.running_brokers:
        for path in broker.data_dir.glob(f"{topic.name}-*/*.log"):
            with path.open("rb") as file:
                os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def _read_beside_writes(session: Session, history: LoadedTopic) -> None:
    with scratch_topic(history.contender, 6) as live, ExitStack() as stack:
        _evict_from_page_cache(history)
        writer = live.job(stack, "write", records=30_000, **STEADY)
        reader = history.job(stack, "read", records=history.records)
        writer.start()
        reader.start()
        name, add = history.contender.name, session.results.add
        add(name, _COLD, "MB/s", reader.finish().megabytes_per_second)
        add(name, _COLD, "writes' p99 ms", writer.finish().latency["p99"] * 1000)


def write_history(contender: Contender) -> LoadedTopic:
    history = create_topic(contender, _START.partitions)[0]
    for _ in range(2):
        history.run("write", records=_START.records // 2)
    os.sync()
    return history


def reading(session: Session) -> None:
    histories = {c.name: write_history(c) for c in session.contenders()}
    # Until then Paceline sends it unchecked, which is not how old records are read.
    is_old_at = time.monotonic() + _SECONDS_UNTIL_OLD

    session.warm_up(_follow_a_burst, 0.5)
    for contender in session.in_turn(session.contenders()):
        _TAIL.record(session, contender.name, _follow_a_burst(contender))

    session.warm_up(lambda contender: histories[contender.name].read_back(), 0.5)
    time.sleep(max(is_old_at - time.monotonic(), 0))
    for name, history in session.in_turn([*histories.items()]):
        _START.record(session, name, history.read_back())
    for history in session.in_turn([*histories.values()]):
        _read_beside_writes(session, history)
    for history in histories.values():
        history.delete()
