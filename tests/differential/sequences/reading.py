"""Fetch without a session, and the requests about a log's offsets."""

from harness.admin import TIMEOUT_MS
from harness.partition import EARLIEST, LATEST, fetch_outcome
from harness.wire import Struct

from .. import topics
from ..conversation import Conversation
from ..sequence import sequence
from ..topics import NOON, Topic, dated, fetch, list_offset, position

_BATCHES = [dated("a", "b", "c"), dated("d", "e", at=NOON + 100), dated("f", at=NOON + 50)]


def _filled(talk: Conversation, partitions: int = 1) -> Topic:
    orders = topics.create(talk, partitions=partitions)
    topics.write(talk, orders, *_BATCHES)
    return orders


@sequence()
def fetching(talk: Conversation) -> None:
    orders = _filled(talk)
    for label, offset in {"start": 0, "within a batch": 4, "end": 6, "past": 7, "-1": -1}.items():
        fetch(talk, label, position(orders, offset))
    fetch(talk, "read committed", position(orders), isolation_level=1)
    fetch(talk, "from a rack", position(orders), rack_id="rack-2")
    fetch(talk, "unknown partition", position(orders, partition=1))
    fetch(talk, "unknown topic", position(topics.absent(talk)), position(orders))
    fetch(talk, "future leader epoch", position(orders, current_leader_epoch=1))
    fetch(talk, "right leader epoch", position(orders, current_leader_epoch=0))
    fetch(talk, "diverged", position(orders, 9, last_fetched_epoch=0))
    fetch(talk, "nothing")


@sequence()
def byte_limits(talk: Conversation) -> None:
    orders, refunds = _filled(talk), topics.create(talk, "refunds")
    topics.write(talk, refunds, *_BATCHES)
    two = len(_BATCHES[0] + _BATCHES[1])
    for limit in (0, 1, two - 1, two):
        limited = [position(topic, partition_max_bytes=limit) for topic in (orders, refunds)]
        fetch(talk, f"{limit} a partition", *limited)
        fetch(talk, f"{limit} in all", position(orders), position(refunds), max_bytes=limit)
    fetch(talk, "the first with data", position(orders, 6), position(refunds), max_bytes=1)


@sequence()
def waiting(talk: Conversation) -> None:
    orders, patient = _filled(talk), {"max_wait_ms": 600_000, "min_bytes": 1}
    fetch(talk, "runs out", position(orders, 6), max_wait_ms=20, min_bytes=1)
    fetch(talk, "runs out with too little", position(orders), max_wait_ms=20, min_bytes=10_000)
    fetch(talk, "an error ends it", position(orders, 7), **patient)
    reader = talk.connect()
    reader.send("Fetch", talk.versions["Fetch"], topics=[position(orders, 6)], **patient)
    topics.write(talk, orders, dated("g"))
    # Kafka may pair the new record with the high watermark from just before it.
    talk.keep("a write ends it", "Fetch", Struct(records=fetch_outcome(reader.receive()).records))


@sequence()
def listing_offsets(talk: Conversation) -> None:
    orders = _filled(talk, partitions=2)
    for timestamp in (*range(-7, 1), NOON + 5, NOON + 50, NOON + 110, NOON + 111):
        list_offset(talk, f"at {timestamp}", orders, timestamp)
    for timestamp in range(-4, 1):
        list_offset(talk, f"empty, at {timestamp}", orders, timestamp, partition_index=1)
    list_offset(talk, "unknown partition", orders, LATEST, partition_index=2)
    list_offset(talk, "unknown topic", topics.absent(talk), LATEST)
    list_offset(talk, "future leader epoch", orders, LATEST, current_leader_epoch=1)
    for label, count in {"read committed": 1, "a partition twice": 2}.items():
        asked = [{"name": orders.name, "partitions": [{"timestamp": LATEST}] * count}]
        talk.ask(label, "ListOffsets", replica_id=-1, isolation_level=1, topics=asked)


@sequence()
def ends_of_epochs(talk: Conversation) -> None:
    orders = _filled(talk, partitions=2)
    for label, (name, fields) in {
        "current": (orders.name, {"current_leader_epoch": 0}),
        "unfenced": (orders.name, {}),
        "a future epoch": (orders.name, {"leader_epoch": 1}),
        "no epoch": (orders.name, {"leader_epoch": -1}),
        "future leader epoch": (orders.name, {"current_leader_epoch": 1}),
        "empty partition": (orders.name, {"partition": 1}),
        "unknown partition": (orders.name, {"partition": 2}),
        "unknown topic": (talk.name("absent"), {}),
    }.items():
        talk.ask(label, "OffsetForLeaderEpoch", topics=[{"topic": name, "partitions": [fields]}])


@sequence()
def deleting_records(talk: Conversation) -> None:
    orders = _filled(talk)
    compacted = topics.create(talk, "compacted", config={"cleanup.policy": "compact"})

    def delete(label: str, offset: int, name: str = orders.name, partition: int = 0) -> None:
        asked = [{"name": name, "partitions": [{"partition_index": partition, "offset": offset}]}]
        talk.ask(label, "DeleteRecords", topics=asked, timeout_ms=TIMEOUT_MS)

    delete("within a batch", 4)
    delete("backwards", 2)
    delete("past the end", 7)
    delete("negative", -2)
    delete("unknown partition", 0, partition=1)
    delete("unknown topic", 0, talk.name("absent"))
    delete("compacted", 0, compacted.name)
    delete("internal topic", 0, "__consumer_offsets")
    fetch(talk, "below the start", position(orders, 3))
    fetch(talk, "at the start", position(orders, 4))
    list_offset(talk, "earliest", orders, EARLIEST)
    list_offset(talk, "a deleted record's time", orders, NOON)
    delete("everything", -1)
    fetch(talk, "emptied", position(orders, 6))
    list_offset(talk, "emptied", orders, EARLIEST)
    list_offset(talk, "emptied, by time", orders, NOON)
    talk.ask("goes on", "Produce", **topics.produce_request(orders, dated("g")))
