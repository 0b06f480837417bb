"""Reading and changing settings."""

from collections.abc import Sequence

from harness.admin import Resource

from .. import topics
from ..conversation import Conversation
from ..sequence import sequence
from ..topics import Fields

_SET, _DELETE, _APPEND, _SUBTRACT = range(4)
_CLIENT_METRICS, _GROUP = 16, 32


def _topic(name: str) -> Fields:
    return {"resource_type": Resource.TOPIC, "resource_name": name}


def _broker(name: str) -> Fields:
    return {"resource_type": Resource.BROKER, "resource_name": name}


def _describe(
    talk: Conversation, label: str, resource: Fields, keys: Sequence[str] | None, **fields: bool
) -> None:
    asked = [{**resource, "configuration_keys": keys}]
    talk.ask(label, "DescribeConfigs", resources=asked, **fields)


def _change(
    talk: Conversation,
    label: str,
    resource: Fields,
    *changes: tuple[int, str, str | None],
    **fields: bool,
) -> None:
    configs = [{"config_operation": how, "name": key, "value": to} for how, key, to in changes]
    resources = [{**resource, "configs": configs}]
    talk.ask(label, "IncrementalAlterConfigs", resources=resources, **fields)


@sequence()
def defaults(talk: Conversation) -> None:
    _describe(talk, "all of a topic's", _topic(topics.create(talk).name), None)
    keys = ["cleanup.policy", "segment.bytes", "compression.type"]
    _describe(talk, "the offsets topic", _topic("__consumer_offsets"), keys)
    keys = [
        *("node.id", "broker.rack", "auto.create.topics.enable", "message.max.bytes"),
        *("group.max.size", "group.max.session.timeout.ms", "group.consumer.session.timeout.ms"),
        *("offsets.retention.minutes", "offset.metadata.max.bytes", "num.partitions"),
    ]
    _describe(talk, "a broker's", _broker("1"), keys)


@sequence()
def describing(talk: Conversation) -> None:
    orders = _topic(topics.create(talk, config={"retention.ms": 7_200_000}).name)
    keys = ["retention.ms", "max.message.bytes", "colour"]
    _describe(talk, "some", orders, keys)
    _describe(talk, "with synonyms", orders, keys, include_synonyms=True)
    _describe(talk, "unknown topic", _topic(talk.name("absent")), keys)
    _describe(talk, "illegal topic", _topic("no spaces"), keys)
    _describe(talk, "another broker", _broker("9"), keys)
    _describe(talk, "not a broker id", _broker("one"), keys)
    _describe(talk, "unknown type", {"resource_type": 99, "resource_name": "x"}, keys)


@sequence()
def replacing(talk: Conversation) -> None:
    orders = _topic(topics.create(talk, config={"retention.bytes": 5_000_000}).name)

    def setting(resource: Fields, *pairs: tuple[str, str | None]) -> Fields:
        return {**resource, "configs": [{"name": key, "value": value} for key, value in pairs]}

    good = setting(orders, ("segment.ms", "7200000"))
    talk.ask("rehearsed", "AlterConfigs", resources=[good], validate_only=True)
    _describe(talk, "unchanged", orders, ["retention.bytes", "segment.ms"])
    for label, resources in {
        "replaces": [good],
        "unknown setting": [setting(orders, ("colour", "red"))],
        "bad value": [setting(orders, ("segment.ms", "soon"))],
        "null value": [setting(orders, ("segment.ms", None))],
        "a setting twice": [setting(orders, ("segment.ms", "1"), ("segment.ms", "2"))],
        "unknown topic": [setting(_topic(talk.name("absent")), ("segment.ms", "1"))],
        "unknown type": [{"resource_type": 99, "resource_name": "x"}],
    }.items():
        talk.ask(label, "AlterConfigs", resources=resources)
    _describe(talk, "replaced", orders, ["retention.bytes", "segment.ms"])


@sequence()
def changing_a_topic(talk: Conversation) -> None:
    orders = _topic(topics.create(talk, config={"retention.bytes": 5_000_000}).name)
    keys = ["retention.bytes", "segment.ms", "cleanup.policy"]
    _change(talk, "rehearsed", orders, (_SET, "segment.ms", "1"), validate_only=True)
    _change(talk, "appends to a default", orders, (_APPEND, "cleanup.policy", "compact"))
    _describe(talk, "appended", orders, keys)
    for label, changes in {
        "sets and deletes": [(_SET, "segment.ms", "7200000"), (_DELETE, "retention.bytes", None)],
        "subtracts": [(_SUBTRACT, "cleanup.policy", "delete")],
        "appends what is there": [(_APPEND, "cleanup.policy", "compact")],
        "deletes what is not set": [(_DELETE, "flush.ms", None)],
        "throttles": [(_SET, "leader.replication.throttled.replicas", "0:1,1:1")],
        "bad throttle": [(_SET, "leader.replication.throttled.replicas", "0-1")],
        "appends to a number": [(_APPEND, "segment.ms", "1")],
        "unknown operation": [(9, "segment.ms", "1")],
        "unknown setting": [(_SET, "colour", "red")],
        "null value": [(_SET, "segment.ms", None)],
        "a setting twice": [(_SET, "segment.ms", "1"), (_SET, "segment.ms", "2")],
        "good and bad together": [(_SET, "segment.ms", "1"), (_SET, "retention.ms", "soon")],
        "unknown policy": [(_SET, "cleanup.policy", "shred")],
        "unknown codec": [(_SET, "compression.type", "rar")],
        "tiny segments": [(_SET, "segment.bytes", "1000")],
        "no replicas in sync": [(_SET, "min.insync.replicas", "0")],
        "ratio above one": [(_SET, "min.cleanable.dirty.ratio", "1.5")],
        "crossed lags": [
            (_SET, "min.compaction.lag.ms", "9"),
            (_SET, "max.compaction.lag.ms", "8"),
        ],
    }.items():
        _change(talk, label, orders, *changes)
    _change(talk, "unknown topic", _topic(talk.name("absent")), (_SET, "segment.ms", "1"))
    _describe(talk, "changed", orders, keys)


@sequence()
def changing_brokers(talk: Conversation) -> None:
    orders, every, one = _topic(topics.create(talk).name), _broker(""), _broker("1")
    key, rate = "message.max.bytes", "leader.replication.throttled.rate"
    _change(talk, "for all", every, (_SET, key, "2000000"))
    _describe(talk, "for all", every, [key])
    _describe(talk, "inherited from all", orders, ["max.message.bytes"], include_synonyms=True)
    _change(talk, "for one", one, (_SET, key, "3000000"), (_SET, rate, "1000000"))
    _describe(talk, "for one", one, [key], include_synonyms=True)
    _describe(talk, "throttle", one, [rate])
    _describe(talk, "inherited from one", orders, ["max.message.bytes"])
    _change(talk, "bad value", one, (_SET, key, "large"))
    _change(talk, "not changeable live", one, (_SET, "node.id", "2"))
    _change(talk, "cluster-wide, for one", one, (_SET, "min.insync.replicas", "1"))
    _change(talk, "another broker", _broker("9"), (_SET, key, "1"))
    _change(talk, "not a broker id", _broker("one"), (_SET, key, "1"))
    _change(talk, "undone for one", one, (_DELETE, key, None), (_DELETE, rate, None))
    _change(talk, "undone for all", every, (_DELETE, key, None))
    _describe(talk, "undone", orders, ["max.message.bytes"])


@sequence()
def listing(talk: Conversation) -> None:
    topics.create(talk)
    for label, types in {
        "topics": [Resource.TOPIC],
        "brokers": [Resource.BROKER],
        "client metrics": [_CLIENT_METRICS],
        "groups": [_GROUP],
        "unknown type": [99],
    }.items():
        talk.ask(label, "ListConfigResources", resource_types=types)
