"""A topic as its brokers report it and as their disks hold it."""

import hashlib
import itertools
from collections.abc import Callable
from dataclasses import dataclass

from . import admin
from .admin import Assignment, Config, only
from .cluster import Cluster
from .errors import Error
from .node import Node
from .partition import EARLIEST, NO_LEADER, Partition, PartitionState
from .waiting import wait_for, wait_for_value

_name_numbers = itertools.count(1)


def fresh_name() -> str:
    return f"orders{next(_name_numbers)}"


@dataclass(frozen=True)
class Topic:
    cluster: Cluster
    name: str
    id: bytes

    def partition(self, index: int) -> Partition:
        return Partition(self, index)

    def partitions(self) -> list[Partition]:
        return [self.partition(index) for index in range(len(self.states()))]

    def states(self, via: Node | None = None) -> list[PartitionState]:
        reply = (via or self.cluster).call(
            "Metadata", topics=[{"name": self.name}], allow_auto_topic_creation=False
        )
        return [
            PartitionState(p.leader_id, p.leader_epoch, (*p.replica_nodes,), frozenset(p.isr_nodes))
            for p in sorted(only(reply.topics).partitions, key=lambda p: p.partition_index)
        ]

    def await_states(
        self, what: str, accept: Callable[[list[PartitionState]], bool]
    ) -> list[PartitionState]:
        """Waits until all running brokers report the same accepted state, and its leaders lead."""
        brokers = self.cluster.running_brokers

        def settled(views: list[list[PartitionState]]) -> bool:
            agreed = bool(views[0]) and all(view == views[0] for view in views)
            return agreed and accept(views[0]) and self._leaders_lead(views[0])

        return wait_for(
            f"{self.name} to have {what} on {brokers}",
            lambda: [self.states(via=broker) for broker in brokers],
            settled,
            seconds=brokers[0].patience,
        )[0]

    def await_full_isr(self) -> list[PartitionState]:
        return self.await_states(
            "every replica in sync", lambda states: all(s.is_fully_replicated() for s in states)
        )

    def await_isr_without(self, *absent: int) -> list[PartitionState]:
        return self.await_states(
            f"all replicas but {absent} in sync",
            lambda states: all(
                s.leader in s.isr and s.isr == set(s.replicas) - set(absent) for s in states
            ),
        )

    def await_identical_replicas(self) -> None:
        states = self.await_full_isr()

        def fingerprint(broker: int, index: int) -> tuple[int, str]:
            data = self.cluster[broker].stored_bytes(self.name, index)
            return len(data), hashlib.sha256(data).hexdigest()[:16]

        wait_for(
            f"the replicas of {self.name} to be byte-identical",
            lambda: [{b: fingerprint(b, i) for b in s.replicas} for i, s in enumerate(states)],
            lambda partitions: all(len(set(copies.values())) == 1 for copies in partitions),
        )

    def configure(self, config: Config) -> None:
        outcome = admin.try_alter(self.cluster, self.name, config)
        assert outcome.error_code == Error.NONE, outcome
        for setting, value in config.items():
            self.await_setting(setting, str(value), admin.Source.TOPIC)

    def await_setting(self, setting: str, value: str, source: admin.Source) -> None:
        brokers = self.cluster.running_brokers
        wait_for_value(
            f"{setting} of {self.name} on {brokers}",
            lambda: [admin.describe_config(broker, self.name).get(setting) for broker in brokers],
            [(value, source)] * len(brokers),
        )

    def _leaders_lead(self, states: list[PartitionState]) -> bool:
        # A broker may publish new metadata a moment before its partitions have acted on it.
        for leader in {state.leader for state in states} - {NO_LEADER}:
            if not self.cluster[leader].is_running():
                return False
            led = [
                {
                    "partition_index": i,
                    "current_leader_epoch": s.leader_epoch,
                    "timestamp": EARLIEST,
                }
                for i, s in enumerate(states)
                if s.leader == leader
            ]
            reply = self.cluster[leader].call(
                "ListOffsets", replica_id=-1, topics=[{"name": self.name, "partitions": led}]
            )
            if any(answer.error_code for answer in only(reply.topics).partitions):
                return False
        return True


def create_topic(
    cluster: Cluster,
    name: str | None = None,
    *,
    partitions: int = -1,
    replication_factor: int = -1,
    assignment: Assignment = (),
    config: Config | None = None,
) -> Topic:
    """Returns once the topic can be written to."""
    created = admin.try_create(
        cluster,
        name or fresh_name(),
        partitions=partitions,
        replication_factor=replication_factor,
        assignment=assignment,
        config=config,
    )
    assert created.error_code == Error.NONE, created
    topic = Topic(cluster, created.name, created.topic_id)
    topic.await_isr_without(*(n for n in cluster.layout.brokers if not cluster[n].is_running()))
    return topic


def create_partition(cluster: Cluster, *replicas: int, config: Config | None = None) -> Partition:
    """The only partition of a new topic, led by the first of these replicas."""
    return create_topic(cluster, assignment=[replicas], config=config).partition(0)


def await_topic(cluster: Cluster, name: str) -> Topic:
    """Waits for a topic that something else creates."""
    request = {"topics": [{"name": name}], "allow_auto_topic_creation": False}
    found = wait_for(
        f"{name} to exist",
        lambda: only(cluster.call("Metadata", **request).topics),
        lambda topic: topic.error_code == Error.NONE,
    )
    topic = Topic(cluster, name, found.topic_id)
    topic.await_full_isr()
    return topic
