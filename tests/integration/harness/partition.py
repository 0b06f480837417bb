"""Requests about one partition. Each goes to the leader unless a test names another broker."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from .admin import TIMEOUT_MS, only
from .batches import batch_of, batches_in, values_in
from .errors import Error
from .node import Node
from .waiting import wait_for
from .wire import Struct

if TYPE_CHECKING:
    from .topic import Topic

ACKS_ALL = -1
NO_LEADER = -1
LATEST, EARLIEST, MAX_TIMESTAMP = -1, -2, -3


@dataclass(frozen=True)
class PartitionState:
    leader: int
    leader_epoch: int
    replicas: tuple[int, ...]
    isr: frozenset[int]

    def is_fully_replicated(self) -> bool:
        return self.leader != NO_LEADER and self.isr == set(self.replicas)


@dataclass(frozen=True)
class Partition:
    topic: "Topic"
    index: int

    def state(self) -> PartitionState:
        return self.topic.states()[self.index]

    def leader(self) -> Node:
        return self.topic.cluster[self.state().leader]

    def await_state(
        self, *, leader: int | None = None, isr: Collection[int] | None = None
    ) -> PartitionState:
        def matches(states: list[PartitionState]) -> bool:
            state = states[self.index]
            return leader in (None, state.leader) and (isr is None or state.isr == set(isr))

        return self.topic.await_states(f"leader {leader} and ISR {isr}", matches)[self.index]

    def produce_request(
        self, records: bytes | None, acks: int = ACKS_ALL, timeout_ms: int = TIMEOUT_MS
    ) -> dict[str, Any]:
        data = [{"index": self.index, "records": records}]
        topic = {"name": self.topic.name, "topic_id": self.topic.id, "partition_data": data}
        return {"acks": acks, "timeout_ms": timeout_ms, "topic_data": [topic]}

    def produce(
        self,
        records: bytes | None,
        *,
        acks: int = ACKS_ALL,
        timeout_ms: int = TIMEOUT_MS,
        via: Node | None = None,
        version: int | None = None,
    ) -> Struct:
        request = self.produce_request(records, acks, timeout_ms)
        return produce_outcome((via or self.leader()).call("Produce", version, **request))

    def write(self, *values: str, acks: int = ACKS_ALL) -> None:
        """Writes one batch, which must be accepted."""
        outcome = self.produce(batch_of(*values), acks=acks)
        assert outcome.error_code == Error.NONE, outcome

    def fetch_request(
        self, offset: int, *, max_bytes: int = 1 << 20, max_wait_ms: int = 0, epoch: int = -1
    ) -> dict[str, Any]:
        position = {
            "partition": self.index,
            "current_leader_epoch": epoch,
            "fetch_offset": offset,
            "partition_max_bytes": max_bytes,
        }
        topic = {"topic": self.topic.name, "topic_id": self.topic.id, "partitions": [position]}
        return {"max_wait_ms": max_wait_ms, "min_bytes": 1, "topics": [topic]}

    def fetch(
        self, offset: int, *, via: Node | None = None, version: int | None = None, **options: int
    ) -> Struct:
        request = self.fetch_request(offset, **options)
        return fetch_outcome((via or self.leader()).call("Fetch", version, **request))

    def list_offset(
        self,
        timestamp: int,
        *,
        epoch: int = -1,
        via: Node | None = None,
        version: int | None = None,
    ) -> Struct:
        ask = {"partition_index": self.index, "current_leader_epoch": epoch, "timestamp": timestamp}
        reply = (via or self.leader()).call(
            "ListOffsets",
            version,
            replica_id=-1,
            topics=[{"name": self.topic.name, "partitions": [ask]}],
            timeout_ms=TIMEOUT_MS,
        )
        assert only(reply.topics).name == self.topic.name
        return only(only(reply.topics).partitions)

    def start_offset(self) -> int:
        return self._known_offset(EARLIEST)

    def high_watermark(self) -> int:
        return self._known_offset(LATEST)

    def read(self) -> list[str]:
        """Everything that a consumer can see now."""
        leader, offset = self.leader(), self.start_offset()
        values: list[str] = []
        while True:
            fetched = self.fetch(offset, via=leader)
            assert fetched.error_code == Error.NONE, fetched
            if not fetched.records:
                return values
            for batch in batches_in(fetched.records):
                assert batch.base_offset == offset, f"batch {batch.base_offset} follows {offset}"
                values += batch.values()
                offset += batch.count

    def stored_on(self, broker: int) -> list[str]:
        """Everything in that replica's files, committed or not."""
        return values_in(self.topic.cluster[broker].stored_bytes(self.topic.name, self.index))

    def _known_offset(self, which: int) -> int:
        # A new leader withholds the latest offset until its high watermark has caught up.
        answer = wait_for(
            "the leader to know its offsets",
            lambda: self.list_offset(which),
            lambda answer: answer.error_code != Error.OFFSET_NOT_AVAILABLE,
        )
        assert answer.error_code == Error.NONE, answer
        return int(answer.offset)


def produce_outcome(reply: Struct) -> Struct:
    return only(only(reply.responses).partition_responses)


def fetch_outcome(reply: Struct) -> Struct:
    return only(only(reply.responses).partitions)
