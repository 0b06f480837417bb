"""Transactional producers: starting, writing, ending and being fenced, and what consumers see."""

from harness.admin import only
from harness.batches import Sequencing, now_ms
from harness.partition import EARLIEST, MAX_TIMESTAMP
from harness.transactions import ABORT, COMMIT, STATE_TOPIC, TRANSACTION
from harness.waiting import wait_for

from .. import topics
from ..conversation import Conversation
from ..groups import Group
from ..sequence import sequence, under_both_protocols
from ..topics import NOON, Topic, dated, fetch, position, produce_request
from ..transactions import Producer, create_unrolled, list_stable, read_committed


@sequence(FindCoordinator=1)
def finding_the_coordinator(talk: Conversation) -> None:
    for label, keys in {"an id": ["till"], "empty id": [""], "several": ["a", "b", "a"]}.items():
        talk.ask(label, "FindCoordinator", key_type=TRANSACTION, key=keys[0], coordinator_keys=keys)


@sequence()
def starting(talk: Conversation) -> None:
    till = Producer(talk)
    for timeout in (-1, 0, 900_001):
        till.init(f"a timeout of {timeout}", transaction_timeout_ms=timeout)
    till.describe("refused")
    till.init("first", transaction_timeout_ms=900_000).describe("first")
    till.init("second", transaction_timeout_ms=1234).describe("second")


@sequence(InitProducerId=3)
def going_on_with_a_new_epoch(talk: Conversation) -> None:
    orders, till = create_unrolled(talk), Producer(talk).init("first")
    first = till.identity()
    till.init("goes on", **first)
    till.init("repeats that", **first)
    till.init("goes on again", **till.identity())
    till.init("two epochs behind", **first)
    till.init("an epoch ahead", producer_id=till.id, producer_epoch=till.epoch + 1)
    till.init("another's id", producer_id=till.id + 10**6, producer_epoch=till.epoch)
    till.init("an id without an epoch", producer_id=till.id)
    Producer(talk, "new").init("an unknown id goes on", producer_id=10**6, producer_epoch=5)
    till.write("abandoned", orders)
    till.init_over_open_transaction("goes on within a transaction", **till.identity())
    read_committed(talk, "the result", orders)


@sequence(InitProducerId=3)
def a_stale_instance_starts_again(talk: Conversation) -> None:
    orders, stale = create_unrolled(talk), Producer(talk).init("first")
    Producer(talk).init("second")
    till = Producer(talk).init("third")
    till.write("open", orders)
    stale.init("a stale epoch meets an open transaction", **stale.identity())
    till.await_markers()
    till.try_end("commits after a stale instance asked", COMMIT)


@under_both_protocols()
def committing_and_aborting(talk: Conversation) -> None:
    orders, refunds = create_unrolled(talk, partitions=2), create_unrolled(talk, "refunds")
    till = Producer(talk).init("starts")
    for name, commits in {"commit": COMMIT, "abort": ABORT, "last commit": COMMIT}.items():
        till.write(f"{name}, first", orders)
        till.produce(f"{name}, second", orders)
        till.write(f"{name}, another partition", orders, 1)
        till.write(f"{name}, another topic", refunds)
        till.describe(f"before the {name}")
        read_committed(talk, f"before the {name}", orders)
        before = till.identity()
        till.end(name, commits)
        till.try_end(f"{name} again", commits, **before)
        till.try_end(f"the opposite of the {name}", not commits, **before)
        till.describe(f"after the {name}")
    read_committed(talk, "the result", orders)
    read_committed(talk, "the other topic", refunds)


@under_both_protocols()
def ending_nothing(talk: Conversation) -> None:
    orders, till = create_unrolled(talk), Producer(talk).init("starts")
    till.end("commits before any", COMMIT)
    till.end("aborts before any", ABORT)
    till.describe("before any")
    for name, commits in {"a commit": COMMIT, "an abort": ABORT}.items():
        till.write(name, orders)
        till.end(name, commits)
        till.end(f"commits after {name}", COMMIT)
        till.end(f"aborts after {name}", ABORT)
        till.describe(f"after {name}")
    fetch(talk, "the result", position(orders))


@sequence()
def adding_partitions(talk: Conversation) -> None:
    orders, absent = create_unrolled(talk, partitions=3), topics.absent(talk)
    till = Producer(talk).init("starts")
    till.add("unknown partition", (orders, [0, 3, -1]))
    till.add("unknown topic", (orders, [0]), (absent, [0]))
    till.describe("none was added")
    till.add("two", (orders, [2, 0]))
    till.add("one again", (orders, [0]))
    till.add("nothing")
    till.describe("two were added")
    till.end("commits without a record", COMMIT)
    fetch(talk, "added", position(orders))
    fetch(talk, "not added", position(orders, partition=1))
    till.add("an internal topic", (Topic(STATE_TOPIC, b""), [0]))


@under_both_protocols()
def wrong_identities(talk: Conversation) -> None:
    orders, group = create_unrolled(talk), Group(talk)
    till = Producer(talk).init("first").init("second")
    for label, who in {
        "unknown id": {"transactional_id": talk.name("absent")},
        "empty id": {"transactional_id": ""},
        "another producer": {"producer_id": till.id + 10**6},
        "an epoch behind": {"producer_epoch": till.epoch - 1},
        "an epoch ahead": {"producer_epoch": till.epoch + 1},
    }.items():
        till.add(label, (orders, [0]), **who)
        till.produce(label, orders, **who)
        till.add_offsets(label, group, **who)
        till.send_offset(label, group, orders, 1, **who)
        till.try_end(f"{label}, commits", COMMIT, **who)
        till.try_end(f"{label}, aborts", ABORT, **who)
    till.produce("no id", orders, transactional_id=None)
    till.describe("untouched")
    fetch(talk, "the result", position(orders))


@under_both_protocols()
def writes_out_of_place(talk: Conversation) -> None:
    orders, till = create_unrolled(talk, partitions=2), Producer(talk).init("starts")
    topics.write(talk, orders, dated("plain"))
    till.produce("before any was added", orders)
    till.write("first", orders)
    till.produce("repeated", orders, skips=-1)
    till.produce("a gap", orders, skips=1)
    till.produce("not added", orders, 1)
    till.produce("unknown partition", orders, 2)
    outside = dated("a", sequencing=Sequencing(till.id, till.epoch, 1 if till.is_older else 2))
    talk.ask("not transactional", "Produce", **produce_request(orders, outside))
    before = till.identity()
    till.end("commits", COMMIT)
    till.produce("held up past the end", orders, **before)
    if till.is_older:
        till.add("the next", (orders, [0]))
    till.produce("the next starts with a gap", orders, skips=1)
    till.produce("the next", orders)
    read_committed(talk, "the result", orders)
    state = only(talk.call("Metadata", topics=[{"name": STATE_TOPIC}]).topics)
    talk.ask("state", "Produce", **produce_request(Topic(state.name, state.topic_id), dated("x")))


@under_both_protocols()
def a_copy_is_held_up(talk: Conversation) -> None:
    orders, till = create_unrolled(talk), Producer(talk).init("starts")
    till.write("first", orders)
    before = till.identity()
    till.end("commits", COMMIT)
    till.produce("a copy held up past the end", orders, skips=-1, **before)
    till.write("after a held-up copy", orders)


@under_both_protocols()
def fencing(talk: Conversation) -> None:
    orders, group = create_unrolled(talk, partitions=2), Group(talk)
    zombie = Producer(talk).init("first")
    zombie.write("abandoned", orders)
    zombie.commit_offset("abandoned offset", group, orders, 1)
    till = Producer(talk).init_over_open_transaction("a successor")
    till.describe("taken over")
    zombie.write("fenced", orders)
    zombie.produce("fenced, in a new partition", orders, 1)
    zombie.commit_offset("fenced", group, orders, 2)
    zombie.try_end("fenced, commits", COMMIT)
    zombie.try_end("fenced, aborts", ABORT)
    till.write("kept", orders)
    till.end("the successor commits", COMMIT)
    read_committed(talk, "the result", orders)
    group.offsets("the result", orders)


@under_both_protocols(InitProducerId=3)
def timing_out(talk: Conversation) -> None:
    orders, till = create_unrolled(talk), Producer(talk).init("starts", transaction_timeout_ms=1)
    # A write could lose the race with the timeout.
    till.add("too slow", (orders, [0]))
    till.await_state("CompleteAbort")
    till.describe("timed out")
    till.write("late", orders)
    till.try_end("commits after the timeout", COMMIT)
    till.try_end("aborts after the timeout", ABORT)
    till.init("goes on after the timeout", **till.identity())
    till.write("in time", orders)
    till.end("commits in time", COMMIT)
    read_committed(talk, "the result", orders)


@under_both_protocols(ListOffsets=2)
def reading_committed(talk: Conversation) -> None:
    orders = create_unrolled(talk)
    ann, bob, cat = (Producer(talk, name).init(name) for name in ("ann", "bob", "cat"))
    ann.write("ann at 0", orders)
    bob.write("bob at 1", orders)
    bob.end("bob aborts at 2", ABORT)
    read_committed(talk, "all behind ann", orders)
    list_stable(talk, "all behind ann", orders)
    bob.write("bob at 3", orders)
    ann.end("ann aborts at 4", ABORT)
    # Of two markers with one time the first would be the latest, and on one broker only.
    ann_ended = now_ms()
    wait_for("the next millisecond", lambda: now_ms() > ann_ended)
    bob.end("bob commits at 5", COMMIT)
    cat.write("cat at 6", orders)
    topics.write(talk, orders, dated("plain at 7", at=NOON + 1000))
    for offset in range(10):
        read_committed(talk, f"from {offset}", orders, offset)
    read_committed(talk, "one batch", orders, partition_max_bytes=1)
    fetch(talk, "uncommitted", position(orders))
    for label, time in {"latest": -1, "earliest": EARLIEST, "by time": NOON}.items():
        list_stable(talk, label, orders, time)
    list_stable(talk, "the greatest time", orders, MAX_TIMESTAMP)
    list_stable(talk, "a marker's time", orders, NOON + 500)
    asked = [{"name": orders.name, "partition_indexes": [0]}]
    talk.ask("after transactions", "DescribeProducers", topics=asked)
