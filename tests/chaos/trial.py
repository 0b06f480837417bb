"""One cluster from its first start, through episodes of faults, to the verdict."""

import time
from collections.abc import Iterator
from random import Random

from harness.admin import Config
from harness.clients import FRANZ_GO
from harness.cluster import Cluster, Layout
from harness.node import Settings
from harness.sandbox import Sandbox
from harness.topic import create_topic
from harness.waiting import wait_for

from .episodes import Planned, play
from .network import Network, address_of, inside
from .scene import Scene
from .workload import Workload

# Short enough for faults of a few seconds to outlast them.
_SETTINGS: Settings = {
    "broker.session.timeout.ms": 2000,
    "replica.lag.time.max.ms": 3000,
    "leader.imbalance.check.interval.seconds": 5,
    "log.flush.offset.checkpoint.interval.ms": 2000,
    "log.scrub.bytes.per.second": 32 << 20,
    "metadata.log.max.records.between.snapshots": 100,
    "metadata.log.trailing.records": 10,
}
_TOPICS: dict[str, Config] = {
    # Only the larger of these segments get an index file.
    "cached": {"internal.segment.bytes": 32 << 10},
    "flushed": {"internal.segment.bytes": 96 << 10, "flush.messages": 1},
}
# Clients back off, and wait out their own timeouts on connections that were cut.
_RECOVERY_SECONDS = 90


class Trial:
    def __init__(self, sandbox: Sandbox, network: Network, layout: Layout, dice: Random) -> None:
        self._cluster = Cluster(sandbox, layout, _SETTINGS, host_of=address_of)
        for node in self._cluster.nodes.values():
            node.configure({"num.shards": dice.randint(1, 3)})
            node.command = inside(node.id, node.command)
        self._workloads: list[Workload] = []
        self.scene = Scene(self._cluster, network)

    def run(self, episodes: Iterator[list[Planned]], seconds: float) -> None:
        end = time.monotonic() + seconds
        self._cluster.start()
        for name, config in _TOPICS.items():
            topic = create_topic(
                self._cluster,
                name,
                partitions=3,
                replication_factor=3,
                config={"min.insync.replicas": 2, **config},
            )
            self.scene.topics.append(topic)
            self._workloads.append(Workload(topic))
        self._await_recovery()
        while True:
            play(self.scene, next(episodes))
            self._await_recovery()
            if time.monotonic() > end:
                break
        self._judge()

    def writes_acknowledged(self) -> int:
        return sum(len(h.writes) for workload in self._workloads for h in workload.histories)

    def leader_changes(self) -> int:
        return sum(state.leader_epoch for topic in self.scene.topics for state in topic.states())

    def _await_recovery(self) -> None:
        for topic in self.scene.topics:
            topic.await_full_isr()
        while self.scene.repairs:
            wait_for(*self.scene.repairs.pop())
        marks = [workload.progress() for workload in self._workloads]
        for workload, before in zip(self._workloads, marks, strict=True):
            workload.await_progress_since(before, _RECOVERY_SECONDS)
        # The first look may have come before a restarted broker was taken out of its ISRs.
        for topic in self.scene.topics:
            topic.await_full_isr()
        self.scene.note("recovered: every ISR is full, and every client has made progress")

    def _judge(self) -> None:
        for workload in self._workloads:
            workload.stop_writing()
        for workload in self._workloads:
            topic = workload.topic
            topic.await_identical_replicas()
            logs = [partition.stored_on(1) for partition in topic.partitions()]
            workload.await_consumers([len(log) for log in logs])
            violations = [
                f"{topic.name}-{index}: {kind}: {detail}"
                for index, log in enumerate(logs)
                for kind, detail in workload.histories[index].violations(log)
            ]
            assert not violations, "\n".join([f"{len(violations)} violations:", *violations[:30]])
            # The tailing consumers read each record before it was damaged and repaired.
            reader = FRANZ_GO.follow(topic)
            assert reader.finish_after(sum(map(len, logs))) == logs, "a new consumer disagrees"
        self._cluster.sandbox.check_health()
        self._cluster.sandbox.check_sanitizers()
