"""What a new cluster costs: starting, idling, and holding thousands of partitions."""

import time
from contextlib import ExitStack

from harness.topic import create_partition

from .contenders import Contender, prepared
from .generator import LoadedTopic, create_topic
from .session import Session

_IDLE_SECONDS = 5
_MANY = "4,000 partitions"


def _idle_cores(session: Session, contender: Contender) -> float:
    time.sleep(session.warm_up_seconds / 4)  # A JVM goes on compiling for a while.
    before = contender.cpu_seconds()
    time.sleep(_IDLE_SECONDS)
    return (contender.cpu_seconds() - before) / _IDLE_SECONDS


def _seconds_to_replace_leaders(topic: LoadedTopic) -> float:
    cluster = topic.contender.cluster
    with ExitStack() as stack:
        survivors = f"{cluster[2].address},{cluster[3].address}"
        watcher = topic.job(stack, "outlive", victim=1, brokers=survivors)
        watcher.start()
        cluster.kill(1)
        return watcher.finish().seconds


def footprint(session: Session) -> None:
    session.stop_contenders()
    add = session.results.add
    for name in session.in_turn(session.names):
        with prepared(name) as contender:
            start = time.monotonic()
            create_partition(contender.cluster.start(), 1, 2, 3).write("first")
            add(name, "Start to the first write", "s", time.monotonic() - start, 20)

            add(name, "Idle cluster", "cores", _idle_cores(session, contender), 15)
            add(name, "Idle cluster", "MB a broker", contender.megabytes_per_broker(), 12)

            topic, creation = create_topic(contender, 4000)
            add(name, f"{_MANY}: creating, and one write each", "s", creation.seconds, 8)
            add(name, f"{_MANY}: idle", "cores", _idle_cores(session, contender), 30)
            add(name, f"{_MANY}: idle", "MB a broker", contender.megabytes_per_broker(), 5)
            replaced = _seconds_to_replace_leaders(topic)
            add(name, f"{_MANY}: replacing a dead broker's leaders", "s", replaced, 9)
