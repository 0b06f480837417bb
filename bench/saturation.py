"""A cluster that is given more than it can take must not mistake that for a failure."""

import itertools
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from harness.topic import await_topic

from .contenders import PACELINE, running
from .generator import RECORD_BYTES, create_topic
from .session import Session

_SECONDS = 600
_RECORDS_PER_BURST = 300_000

# These keep the logs within about 25 GB.
_BOUNDED = "segment.bytes=67108864,retention.bytes=67108864"
_RETENTION_CHECKS = {"log.retention.check.interval.ms": 30_000}


def saturation(session: Session) -> None:
    """Three producers overlap, so that two are writing while one prepares."""
    session.stop_contenders()
    with running(PACELINE, more=_RETENTION_CHECKS) as contender:
        cluster = contender.cluster
        shapes = [(6, 1_000_000), (6, 16_384), (30, 1_000_000)]
        topics = [create_topic(contender, count, _BOUNDED)[0] for count, _ in shapes]
        watched = [await_topic(cluster, topic.name) for topic in topics]
        before = [topic.await_full_isr() for topic in watched]
        logged = {node: len(node.log_of_all_lives()) for node in cluster.nodes.values()}
        start = time.monotonic()

        def flood(index: int) -> None:
            while time.monotonic() < start + _SECONDS:
                with ExitStack() as stack:
                    job = topics[index].job(
                        stack, "write", records=_RECORDS_PER_BURST, batch=shapes[index][1]
                    )
                    job.start()
                    job.finish()

        with ThreadPoolExecutor() as pool:
            [*pool.map(flood, range(len(topics)))]
        seconds = time.monotonic() - start

        lines = itertools.chain(
            *(n.log_of_all_lives()[at:].splitlines() for n, at in logged.items())
        )
        changes = [line for line in lines if "ISR [" in line or "fenc" in line]
        print(*changes, sep="\n")
        assert changes or [topic.states() for topic in watched] == before
    load, written = "Saturated for ten minutes", sum(t.records for t in topics) * RECORD_BYTES
    session.results.add(PACELINE, load, "MB/s", written / 1e6 / seconds)
    session.results.add(PACELINE, load, "changes of leader or ISR", len(changes))
