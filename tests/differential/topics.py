"""Topics for the sequences, and the requests about their records that several of them send."""

from dataclasses import dataclass
from typing import Any

from harness.admin import TIMEOUT_MS, Config, only
from harness.batches import NOT_IDEMPOTENT, Sequencing, batch_of
from harness.errors import Error
from harness.partition import ACKS_ALL, produce_outcome
from harness.wire import Struct

from .conversation import Conversation

NOON = 1_700_000_000_000
Fields = dict[str, Any]


@dataclass(frozen=True)
class Topic:
    name: str
    id: bytes

    def named(self, name_field: str = "name", **fields: Any) -> Fields:
        """Has both name and id, of which the codec sends the one that the version takes."""
        return {name_field: self.name, "topic_id": self.id, **fields}


def topic_request(name: str, partitions: int = 1, config: Config | None = None) -> Fields:
    configs = [{"name": key, "value": str(value)} for key, value in (config or {}).items()]
    return {"name": name, "num_partitions": partitions, "replication_factor": 1, "configs": configs}


def create(
    talk: Conversation, short: str = "orders", partitions: int = 1, config: Config | None = None
) -> Topic:
    request = topic_request(talk.name(short), partitions, config)
    created = only(talk.call("CreateTopics", topics=[request], timeout_ms=TIMEOUT_MS).topics)
    assert created.error_code == Error.NONE, created
    talk.alias(created.topic_id, short)
    return Topic(created.name, created.topic_id)


def delete(talk: Conversation, topic: Topic) -> None:
    reply = talk.call("DeleteTopics", topics=[{"name": topic.name}], timeout_ms=TIMEOUT_MS)
    assert only(reply.responses).error_code == Error.NONE, reply


def absent(talk: Conversation) -> Topic:
    topic = Topic(talk.name("absent"), b"\x07" * 16)
    talk.alias(topic.id, "absent")
    return topic


def dated(*values: str, at: int = NOON, sequencing: Sequencing = NOT_IDEMPOTENT) -> bytes:
    """A batch whose bytes are the same for both brokers."""
    timestamps = [at + 10 * index for index in range(len(values))]
    return batch_of(*values, timestamps=timestamps, sequencing=sequencing)


def produce_request(
    topic: Topic, records: bytes, partition: int = 0, acks: int = ACKS_ALL
) -> Fields:
    data = topic.named(partition_data=[{"index": partition, "records": records}])
    return {"acks": acks, "timeout_ms": TIMEOUT_MS, "topic_data": [data]}


def write(talk: Conversation, topic: Topic, *batches: bytes, partition: int = 0) -> None:
    for batch in batches:
        outcome = produce_outcome(talk.call("Produce", **produce_request(topic, batch, partition)))
        assert outcome.error_code == Error.NONE, outcome


def position(topic: Topic, offset: int = 0, partition: int = 0, **fields: int) -> Fields:
    wanted = {"partition": partition, "fetch_offset": offset, "partition_max_bytes": 1 << 20}
    return topic.named("topic", partitions=[wanted | fields])


def fetch(talk: Conversation, label: str, *positions: Fields, **fields: Any) -> Struct:
    return talk.ask(label, "Fetch", topics=positions, **fields)


def list_offset(
    talk: Conversation, label: str, topic: Topic, timestamp: int, **fields: int
) -> None:
    topics = [{"name": topic.name, "partitions": [{"timestamp": timestamp, **fields}]}]
    talk.ask(label, "ListOffsets", replica_id=-1, topics=topics, timeout_ms=TIMEOUT_MS)
