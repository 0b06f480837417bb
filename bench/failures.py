"""How long writes stop when a broker dies or freezes, and how soon an empty one is refilled."""

import itertools
import signal
import time

from harness import admin
from harness.batches import batch_of
from harness.cluster import Cluster
from harness.errors import Error
from harness.stream import Stream
from harness.topic import await_topic, create_partition

from .consuming import write_history
from .generator import RECORD_BYTES, LoadedTopic, touch_free_memory
from .session import Session


def _gap_after_kill(cluster: Cluster, victim: int) -> float:
    """The longest wait between two acknowledgements at librdkafka, in milliseconds."""
    topic = create_partition(cluster, 1, 2, 3).topic
    stream = Stream(topic)
    stream.await_progress(1500)
    last_before = len(stream.acks()) - 1
    cluster.kill(victim)
    time.sleep(1)  # Polling now would take a core from the failover being timed.
    stream.await_progress(100)
    stream.finish_and_audit()
    times = [ack.microseconds for ack in stream.acks()[last_before:]]
    cluster.start(victim)
    topic.await_full_isr()
    admin.try_delete(cluster, topic.name)
    return max(later - earlier for earlier, later in itertools.pairwise(times)) / 1000


def _first_write_after_freeze(cluster: Cluster) -> float:
    """As by a new client, since one that is connected would wait for its own timeout."""
    orders = create_partition(cluster, 1, 2, 3)
    orders.write("before")
    start = time.monotonic()
    cluster[1].freeze()
    while orders.state().leader == 1 or orders.produce(batch_of("after")).error_code != Error.NONE:
        assert time.monotonic() < start + 60, "no other broker took over"
        time.sleep(0.01)
    seconds = time.monotonic() - start
    cluster[1].thaw()
    orders.topic.await_full_isr()
    admin.try_delete(cluster, orders.topic.name)
    return seconds


def failover(session: Session) -> None:
    add = session.results.add
    for contender in session.in_turn(session.contenders()):
        name, cluster = contender.name, contender.cluster
        add(
            name, "First write after a leader freezes", "s", _first_write_after_freeze(cluster), 2.5
        )
        for role, victim in (("leader", 1), ("follower", 2)):
            add(
                name,
                f"Write gap after kill -9 of a {role}",
                "ms",
                _gap_after_kill(cluster, victim),
                15,
            )


def _seconds_to_refill(history: LoadedTopic) -> float:
    """From the start of an empty broker's process until it is in every ISR."""
    contender, cluster = history.contender, history.contender.cluster
    topic = await_topic(cluster, history.name)
    cluster[3].process.end_with(signal.SIGTERM)
    cluster[3].process.await_exit()
    topic.await_isr_without(3)
    contender.wipe(3)
    touch_free_memory(2 * history.records * RECORD_BYTES)
    start = time.monotonic()
    cluster.start(3)
    topic.await_full_isr()
    return time.monotonic() - start


def refill(session: Session) -> None:
    histories = [write_history(contender) for contender in session.contenders()]
    for history in session.in_turn(histories):
        seconds = _seconds_to_refill(history)
        session.results.add(
            history.contender.name, "Refilling an empty broker with 600 MB", "s", seconds
        )
    for history in histories:
        history.read_back()
        history.delete()
