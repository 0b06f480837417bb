"""Incremental fetches."""

import itertools
import time
from typing import Any

from harness.wire import Struct

from .. import topics
from ..conversation import Conversation
from ..sequence import sequence
from ..topics import Fields, Topic, dated, fetch, position

_OPEN, _CLOSE = 0, -1


class _Session:
    def __init__(self, talk: Conversation, *positions: Fields, **fields: Any) -> None:
        self._talk = talk
        self._epochs = itertools.count(1)
        self.id = fetch(talk, "opens", *positions, session_epoch=_OPEN, **fields).session_id

    def fetch(self, label: str, *positions: Fields, **fields: Any) -> None:
        epoch = next(self._epochs)
        fetch(self._talk, label, *positions, session_id=self.id, session_epoch=epoch, **fields)


def _from_the_start(topic: Topic, partitions: int) -> Fields:
    wanted = [{"partition": index, "partition_max_bytes": 1 << 20} for index in range(partitions)]
    return topic.named("topic", partitions=wanted)


@sequence(Fetch=7)
def only_changes_are_sent(talk: Conversation) -> None:
    orders, refunds = topics.create(talk, partitions=2), topics.create(talk, "refunds")
    topics.write(talk, orders, dated("a"))
    session = _Session(talk, _from_the_start(orders, 2))
    session.fetch("has not moved on")
    session.fetch("moves on", position(orders, 1))
    topics.write(talk, orders, dated("b"), partition=1)
    session.fetch("news in a partition not named")
    session.fetch("adds one", position(orders, 1, 1), position(refunds))
    session.fetch("forgets one", forgotten_topics_data=[orders.named("topic", partitions=[0])])
    topics.write(talk, orders, dated("c"))
    session.fetch("news in the forgotten one")
    session.fetch("out of range", position(refunds, 5))
    session.fetch("the error is repeated")
    session.fetch("back in range", position(refunds))
    session.fetch("future leader epoch", position(refunds, current_leader_epoch=1))
    session.fetch("the epoch is remembered")
    session.fetch("the epoch is refreshed", position(refunds, current_leader_epoch=0))
    topics.delete(talk, refunds)
    session.fetch("a topic is deleted")


@sequence(Fetch=7)
def an_empty_request_waits(talk: Conversation) -> None:
    session = _Session(talk, position(topics.create(talk)))
    start = time.monotonic()
    session.fetch("runs out", max_wait_ms=200, min_bytes=1)
    talk.keep("took its time", "Fetch", Struct(waited=time.monotonic() - start > 0.15))


@sequence(Fetch=7)
def partitions_take_turns(talk: Conversation) -> None:
    orders = topics.create(talk, partitions=3)
    session = _Session(talk, _from_the_start(orders, 3))
    for partition in range(3):
        topics.write(talk, orders, dated("a"), partition=partition)
    for turn in range(4):
        session.fetch(f"turn {turn}", max_bytes=1)


@sequence(Fetch=7)
def wrong_ids_and_epochs(talk: Conversation) -> None:
    orders = topics.create(talk)
    session = _Session(talk, position(orders))
    fetch(talk, "unknown id", session_id=session.id ^ 1 or 2, session_epoch=1)
    fetch(talk, "no id", session_epoch=1)
    fetch(talk, "future epoch", session_id=session.id, session_epoch=2)
    session.fetch("undisturbed")
    fetch(talk, "repeated epoch", session_id=session.id, session_epoch=1)
    fetch(talk, "closes", position(orders), session_id=session.id, session_epoch=_CLOSE)
    session.fetch("closed")
    fetch(talk, "opens with no partitions", session_epoch=_OPEN)


@sequence(Fetch=7)
def forgetting_everything_ends_it(talk: Conversation) -> None:
    orders = topics.create(talk)
    session = _Session(talk, position(orders))
    session.fetch("forgets all", forgotten_topics_data=[orders.named("topic", partitions=[0])])
    session.fetch("ended")
