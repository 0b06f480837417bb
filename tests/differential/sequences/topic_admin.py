"""Creating, growing and deleting topics."""

from harness.admin import TIMEOUT_MS
from harness.wire import NO_UUID

from .. import topics
from ..conversation import Conversation
from ..sequence import sequence
from ..topics import Fields, topic_request


def _create(talk: Conversation, label: str, *asked: Fields, **fields: bool) -> None:
    reply = talk.ask(label, "CreateTopics", topics=asked, timeout_ms=TIMEOUT_MS, **fields)
    # The settings that a topic inherits are compared once, in `configs.defaults`.
    for topic in reply.topics:
        if getattr(topic, "configs", None):
            topic.configs = [entry for entry in topic.configs if entry.name.startswith("retention")]


def _placed(*replicas_by_partition: tuple[int, list[int]]) -> Fields:
    assignments = [{"partition_index": i, "broker_ids": ids} for i, ids in replicas_by_partition]
    return {"num_partitions": -1, "replication_factor": -1, "assignments": assignments}


@sequence()
def creating(talk: Conversation) -> None:
    orders = topic_request(talk.name("orders"), 2, {"retention.bytes": 5_000_000})
    _create(talk, "rehearsed", orders, validate_only=True)
    _create(talk, "created", orders)
    _create(talk, "exists", orders)
    _create(talk, "exists, rehearsed", orders, validate_only=True)
    _create(talk, "defaults", {"name": talk.name("plain"), **_placed()})
    _create(talk, "placed", {"name": talk.name("placed"), **_placed((1, [1]), (0, [1]))})
    _create(talk, "with a dot", topic_request(talk.name("a.b")))
    _create(talk, "collides with the dot", topic_request(talk.name("a_b")))
    twice, other = topic_request(talk.name("twice")), topic_request(talk.name("other"))
    _create(talk, "a name twice", twice, other, twice)
    _create(talk, "nothing")
    talk.ask("the result", "Metadata", topics=None if talk.versions["Metadata"] else [])


@sequence()
def bad_creations(talk: Conversation) -> None:
    for label, fields in {
        "empty name": {"name": ""},
        "dots": {"name": ".."},
        "illegal name": {"name": "no spaces"},
        "long name": {"name": "n" * 250},
        "the metadata log": {"name": "__cluster_metadata"},
        "the offsets topic": {"name": "__consumer_offsets"},
        "no partitions": {"num_partitions": 0},
        "negative partitions": {"num_partitions": -2},
        "too many partitions": {"num_partitions": 100_000},
        "no replicas": {"replication_factor": 0},
        "negative replicas": {"replication_factor": -2},
        "too many replicas": {"replication_factor": 2},
        "counts and a placement": {"assignments": [{"broker_ids": [1]}]},
        "unknown broker": _placed((0, [9])),
        "a broker twice": _placed((0, [1, 1])),
        "no brokers": _placed((0, [])),
        "a gap": _placed((0, [1]), (2, [1])),
        "a partition twice": _placed((0, [1]), (0, [1])),
        "unknown setting": {"configs": [{"name": "colour", "value": "red"}]},
        "bad value": {"configs": [{"name": "retention.ms", "value": "soon"}]},
        "null value": {"configs": [{"name": "retention.ms", "value": None}]},
    }.items():
        _create(talk, label, topic_request(talk.name("orders")) | fields)


@sequence()
def growing(talk: Conversation) -> None:
    orders = topics.create(talk, partitions=2)

    def grown(count: int, *placed: list[int], name: str = orders.name) -> Fields:
        assignments = [{"broker_ids": ids} for ids in placed] or None
        return {"name": name, "count": count, "assignments": assignments}

    talk.ask(
        "rehearsed", "CreatePartitions", topics=[grown(9)], validate_only=True, timeout_ms=9999
    )
    for label, asked in {
        "grows": [grown(3)],
        "placed": [grown(4, [1])],
        "the same count": [grown(4)],
        "shrinks": [grown(1)],
        "too few placements": [grown(6, [1])],
        "unknown broker": [grown(5, [9])],
        "a broker twice": [grown(5, [1, 1])],
        "no brokers": [grown(5, [])],
        "unknown topic": [grown(2, name=talk.name("absent"))],
        "a topic twice": [grown(5), grown(6)],
    }.items():
        talk.ask(label, "CreatePartitions", topics=asked, timeout_ms=TIMEOUT_MS)
    talk.ask("the result", "Metadata", topics=[{"name": orders.name}])


@sequence()
def deleting(talk: Conversation) -> None:
    orders, refunds = topics.create(talk), topics.create(talk, "refunds")
    topics.write(talk, orders, topics.dated("a"))
    for label, names in {
        "one and an unknown one": [orders.name, talk.name("absent")],
        "again": [orders.name],
        "a name twice": [refunds.name, refunds.name],
        "illegal name": ["no spaces"],
        "nothing": [],
    }.items():
        asked = [{"name": name} for name in names]
        talk.ask(label, "DeleteTopics", topics=asked, topic_names=names, timeout_ms=TIMEOUT_MS)
    talk.ask("deleted", "Produce", **topics.produce_request(orders, topics.dated("b")))
    topics.fetch(talk, "deleted", topics.position(orders))
    topics.fetch(talk, "made anew", topics.position(topics.create(talk)))
    topics.fetch(talk, "by the old id", topics.position(orders))


@sequence(DeleteTopics=6)
def deleting_by_id(talk: Conversation) -> None:
    orders, refunds = topics.create(talk), topics.create(talk, "refunds")
    for label, asked in {
        "name and id in one": [orders.named()],
        "neither": [{"topic_id": NO_UUID}],
        "an id twice": [{"topic_id": orders.id}] * 2,
        "by name and by id": [{"name": refunds.name}, {"topic_id": refunds.id}],
        "by id": [{"topic_id": orders.id}],
        "again": [{"topic_id": orders.id}],
    }.items():
        talk.ask(label, "DeleteTopics", topics=asked, timeout_ms=TIMEOUT_MS)
