"""A consumer group that real clients drive, as its coordinator reports it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .admin import only
from .errors import Error
from .node import Node
from .topic import Topic
from .waiting import wait_for
from .wire import Struct


@dataclass(frozen=True)
class WatchedGroup:
    name: str
    topic: Topic

    def coordinator(self) -> Node:
        cluster = self.topic.cluster
        found = wait_for(
            f"{self.name} to have a running coordinator",
            lambda: only(
                cluster.call("FindCoordinator", coordinator_keys=[self.name]).coordinators
            ),
            lambda found: found.error_code == Error.NONE and cluster[found.node_id].is_running(),
        )
        return cluster[found.node_id]

    def await_commits(self, what: str, accept: Callable[[list[int]], bool]) -> list[int]:
        """The committed offset of each partition, or -1, once they are accepted."""
        indexes = list(range(len(self.topic.states())))
        asked = {"name": self.topic.name, "topic_id": self.topic.id, "partition_indexes": indexes}

        def offsets(group: Struct) -> list[int]:
            by_index = {
                p.partition_index: p.committed_offset for p in only(group.topics).partitions
            }
            return [by_index[index] for index in indexes]

        return offsets(
            self._await(
                f"commits {what}",
                lambda group: accept(offsets(group)),
                "OffsetFetch",
                groups=[{"group_id": self.name, "topics": [asked]}],
            )
        )

    def await_stable(self, protocol: str, members: int) -> str:
        """Waits for that many members to settle, and returns the name of their assignor."""
        group = self._await(
            f"{members} settled members",
            lambda group: (group.group_state, len(group.members)) == ("Stable", members),
            "DescribeGroups" if protocol == "classic" else "ConsumerGroupDescribe",
            **{"groups" if protocol == "classic" else "group_ids": [self.name]},
        )
        return str(group.protocol_data if protocol == "classic" else group.assignor_name)

    def _await(
        self, what: str, accept: Callable[[Struct], bool], api: str, /, **fields: Any
    ) -> Struct:
        return wait_for(
            f"{self.name} to have {what}",
            lambda: only(self.coordinator().call(api, **fields).groups),
            lambda group: group.error_code == Error.NONE and accept(group),
        )
