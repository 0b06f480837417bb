"""A transactional producer under either protocol, which remembers what a client would."""

from collections import Counter
from typing import Any

from harness.admin import TIMEOUT_MS, only
from harness.batches import Sequencing
from harness.errors import Error
from harness.partition import LATEST, produce_outcome
from harness.transactions import NEWER_PROTOCOL_SINCE, READ_COMMITTED, init_request
from harness.waiting import wait_for
from harness.wire import Struct

from .conversation import Conversation
from .groups import Group
from .topics import Fields, Topic, create, dated, fetch, position, produce_request


class Producer:
    """Keyword arguments replace fields, such as those by which it names itself."""

    def __init__(self, talk: Conversation, short: str = "till") -> None:
        self.talk, self.short, self.name = talk, short, talk.name(short)
        self.is_older = talk.versions["EndTxn"] < NEWER_PROTOCOL_SINCE["EndTxn"]
        self.id = self.epoch = -1
        self._written: Counter[tuple[str, int, int]] = Counter()

    def identity(self) -> Fields:
        return {"transactional_id": self.name, "producer_id": self.id, "producer_epoch": self.epoch}

    def init(self, label: str, **fields: Any) -> "Producer":
        self._adopt(self.talk.ask(label, "InitProducerId", **init_request(self.name) | fields))
        return self

    def init_over_open_transaction(self, label: str, **fields: Any) -> "Producer":
        """Asks again if it is told to, and has the first answer's error compared as well."""
        request, version = init_request(self.name) | fields, self.talk.versions["InitProducerId"]
        reply = self.talk.node.call("InitProducerId", version, **request)
        self.talk.keep(f"{label}, at first", "InitProducerId", reply.error_code)
        if reply.error_code == Error.CONCURRENT_TRANSACTIONS:
            self.await_state("CompleteAbort")
            reply = self.talk.node.call("InitProducerId", version, **request)
        self.talk.keep(label, "InitProducerId", reply)
        self._adopt(reply)
        return self

    def add(self, label: str, *wanted: tuple[Topic, list[int]], **fields: Any) -> None:
        topics = [{"name": topic.name, "partitions": indexes} for topic, indexes in wanted]
        request = self.identity() | {"topics": topics} | fields
        named = {f"v3_and_below_{name}": value for name, value in request.items()}
        self.talk.ask(label, "AddPartitionsToTxn", **named)

    def produce(
        self, label: str, topic: Topic, partition: int = 0, skips: int = 0, **fields: Any
    ) -> None:
        who = self.identity() | fields
        key = (topic.name, partition, who["producer_epoch"])
        first = self._written[key] + skips
        batch = dated(label, sequencing=Sequencing(who["producer_id"], key[2], first, True))
        request = produce_request(topic, batch, partition)
        reply = self.talk.ask(label, "Produce", transactional_id=who["transactional_id"], **request)
        if produce_outcome(reply).error_code == Error.NONE:
            self._written[key] = first + 1

    def write(self, label: str, topic: Topic, partition: int = 0) -> None:
        if self.is_older:
            self.add(label, (topic, [partition]))
        self.produce(label, topic, partition)

    def add_offsets(self, label: str, group: Group, **fields: Any) -> None:
        self.talk.ask(label, "AddOffsetsToTxn", **self.identity() | fields, group_id=group.id)

    def send_offset(
        self,
        label: str,
        group: Group,
        topic: Topic,
        offset: int,
        entry: Fields | None = None,
        **fields: Any,
    ) -> None:
        topics = [topic.named(partitions=[{"committed_offset": offset, **(entry or {})}])]
        request = self.identity() | fields
        self.talk.ask(label, "TxnOffsetCommit", **request, group_id=group.id, topics=topics)

    def commit_offset(self, label: str, group: Group, topic: Topic, offset: int) -> None:
        if self.is_older:
            self.add_offsets(label, group)
        self.send_offset(label, group, topic, offset)

    def try_end(self, label: str, commits: bool, **fields: Any) -> Struct:
        """Does not act on the reply, but waits for any markers that it sets off."""
        reply = self.talk.ask(label, "EndTxn", **self.identity() | fields, committed=commits)
        self.await_markers()
        return reply

    def end(self, label: str, commits: bool) -> None:
        reply = self.try_end(label, commits)
        if not self.is_older:
            self._adopt(reply)

    def describe(self, label: str) -> None:
        self.talk.ask(label, "DescribeTransactions", transactional_ids=[self.name])

    def await_markers(self) -> None:
        wait_for("the markers", lambda: not self._state().startswith("Prepare"))

    def await_state(self, state: str) -> None:
        wait_for(f"{self.name} to be {state}", self._state, lambda seen: seen == state)

    def _state(self) -> str:
        reply = self.talk.call("DescribeTransactions", transactional_ids=[self.name])
        return str(only(reply.transaction_states).transaction_state)

    def _adopt(self, reply: Struct) -> None:
        if reply.error_code == Error.NONE:
            self.id, self.epoch = reply.producer_id, reply.producer_epoch
            self.talk.alias(self.id, self.short)


def create_unrolled(talk: Conversation, short: str = "orders", partitions: int = 1) -> Topic:
    """Markers are years younger than the records, and Kafka's Fetch ends with the segment."""
    return create(talk, short, partitions, {"segment.ms": 2**62})


def read_committed(
    talk: Conversation, label: str, topic: Topic, offset: int = 0, **fields: int
) -> None:
    fetch(talk, label, position(topic, offset, **fields), isolation_level=READ_COMMITTED)


def list_stable(talk: Conversation, label: str, topic: Topic, timestamp: int = LATEST) -> None:
    topics = [{"name": topic.name, "partitions": [{"timestamp": timestamp}]}]
    request = {"replica_id": -1, "isolation_level": READ_COMMITTED, "timeout_ms": TIMEOUT_MS}
    talk.ask(label, "ListOffsets", **request, topics=topics)
