"""What an operator asks about transactions, and does to one that hangs."""

from typing import Any

from harness.admin import Resource
from harness.transactions import ABORT, COMMIT, STATE_TOPIC

from .. import topics
from ..conversation import Conversation
from ..sequence import sequence
from ..topics import Topic
from ..transactions import Producer, create_unrolled, read_committed


@sequence()
def listing_and_describing(talk: Conversation) -> None:
    orders = create_unrolled(talk)
    names = ("idle", "busy", "committed", "aborted")
    idle, busy, committed, aborted = (Producer(talk, name).init(name) for name in names)
    for producer in (busy, committed, aborted):
        producer.write(producer.short, orders)
    committed.end("commits", COMMIT)
    aborted.end("aborts", ABORT)
    for label, filters in {
        "all": {},
        "by state": {"state_filters": ["Ongoing", "CompleteAbort"]},
        "states that none has": {"state_filters": ["PrepareCommit", "PrepareEpochFence", "Dead"]},
        "an unknown state": {"state_filters": ["ongoing"]},
        "known and unknown states": {"state_filters": ["Empty", "", "Lost", "Lost"]},
        "by producer": {"producer_id_filters": [idle.id, busy.id, -1]},
        "by both": {"state_filters": ["Empty"], "producer_id_filters": [idle.id, busy.id]},
        "older than an hour": {"duration_filter": 3_600_000},
        "by pattern": {"transactional_id_pattern": ".*-(idle|busy)"},
        "part of an id": {"transactional_id_pattern": "idle"},
        "empty pattern": {"transactional_id_pattern": ""},
        "broken pattern": {"transactional_id_pattern": "("},
    }.items():
        talk.ask(label, "ListTransactions", **filters)
    for label, ids in {
        "all and an unknown one": [talk.name(name) for name in (*names, "absent")],
        "empty id": [""],
        "none": [],
        "an id twice": [busy.name] * 2,
    }.items():
        talk.ask(label, "DescribeTransactions", transactional_ids=ids)
    topics.delete(talk, orders)
    busy.describe("its topic is deleted")
    busy.end("commits without its topic", COMMIT)


@sequence()
def aborting_by_hand(talk: Conversation) -> None:
    orders, absent = create_unrolled(talk, partitions=2), topics.absent(talk)
    till = Producer(talk).init("first").init("second")

    def mark(label: str, topic: Topic, partition: int = 0, **fields: Any) -> None:
        where = [{"name": topic.name, "partition_indexes": [partition]}]
        marker = {"producer_id": till.id, "producer_epoch": till.epoch, "topics": where}
        talk.ask(label, "WriteTxnMarkers", markers=[marker | fields])

    till.write("hangs", orders)
    till.write("hangs too", orders, 1)
    talk.ask("no markers", "WriteTxnMarkers", markers=[])
    mark("unknown topic", absent)
    mark("unknown partition", orders, 2)
    mark("an epoch behind", orders, producer_epoch=till.epoch - 1)
    mark("aborts", orders)
    mark("aborts again", orders)
    read_committed(talk, "the result", orders)
    mark("commits by hand", orders, 1, transaction_result=COMMIT)


@sequence()
def the_state_topic(talk: Conversation) -> None:
    talk.ask("listed", "Metadata", topics=[{"name": STATE_TOPIC}])
    keys = ["cleanup.policy", "compression.type", "segment.bytes", "unclean.leader.election.enable"]
    asked = {
        "resource_type": Resource.TOPIC,
        "resource_name": STATE_TOPIC,
        "configuration_keys": keys,
    }
    talk.ask("the state topic", "DescribeConfigs", resources=[asked])
