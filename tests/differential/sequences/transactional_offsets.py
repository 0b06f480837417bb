"""A group's offsets, committed within a transaction."""

from harness.transactions import ABORT, COMMIT

from .. import topics
from ..conversation import Conversation
from ..groups import ClassicMember, Consumer, Group, form
from ..sequence import under_both_protocols
from ..topics import Topic
from ..transactions import Producer


def _fetch_each_way(label: str, group: Group, topic: Topic) -> None:
    group.offsets(label, topic, [0, 1])
    group.offsets(f"{label}, stable", topic, [0, 1], require_stable=True)
    group.offsets(f"{label}, all stable", None, require_stable=True)


@under_both_protocols(OffsetFetch=7)
def pending_until_the_end(talk: Conversation) -> None:
    orders, group = topics.create(talk, partitions=2), Group(talk)
    till = Producer(talk).init("starts")
    for offset, (name, commits) in enumerate({"commit": COMMIT, "abort": ABORT}.items(), 1):
        till.commit_offset(name, group, orders, offset)
        till.describe(f"before the {name}")
        _fetch_each_way(f"before the {name}", group, orders)
        till.end(name, commits)
        _fetch_each_way(f"after the {name}", group, orders)


@under_both_protocols()
def the_later_write_wins(talk: Conversation) -> None:
    orders, group = topics.create(talk), Group(talk)
    ann, bob = (Producer(talk, name).init(name) for name in ("ann", "bob"))
    ann.commit_offset("ann, before a plain commit", group, orders, 1)
    group.commit("plain", orders, 2)
    ann.end("ann ends after it", COMMIT)
    group.offsets("the plain one", orders)
    ann.commit_offset("ann, before bob", group, orders, 3)
    bob.commit_offset("bob", group, orders, 4)
    bob.end("bob ends first", COMMIT)
    ann.end("ann ends last", COMMIT)
    group.offsets("bob's", orders)


@under_both_protocols()
def bad_offsets(talk: Conversation) -> None:
    orders, absent, group = topics.create(talk), topics.absent(talk), Group(talk)
    till = Producer(talk).init("starts")
    till.send_offset("not added", group, orders, 1)
    till.add_offsets("adds", group)
    till.send_offset("unknown topic", group, absent, 1)
    till.send_offset("unknown partition", group, orders, 1, {"partition_index": 1})
    till.send_offset("long metadata", group, orders, 1, {"committed_metadata": "x" * 4097})
    till.send_offset("null metadata", group, orders, 1, {"committed_metadata": None})
    full = {"committed_metadata": "note", "committed_leader_epoch": 7}
    till.send_offset("every field", group, orders, 2, full)
    talk.ask("no topics", "TxnOffsetCommit", **till.identity(), group_id=group.id, topics=[])
    till.end("commits", COMMIT)
    group.offsets("the result", orders)
    till.add_offsets("empty group id", Group(talk, ""))
    till.send_offset("empty group id", Group(talk, ""), orders, 1)
    till.end("aborts", ABORT)


@under_both_protocols(OffsetFetch=7)
def deleting_what_is_pending(talk: Conversation) -> None:
    orders, till = topics.create(talk, partitions=2), Producer(talk).init("starts")
    emptied, deleted = Group(talk, "emptied"), Group(talk, "deleted")
    for name, group in {"emptied": emptied, "deleted": deleted}.items():
        till.commit_offset(name, group, orders, 1)
    emptied.delete_offset("a pending offset", orders)
    deleted.delete("a group with a pending offset")
    till.end("commits", COMMIT)
    for name, group in {"emptied": emptied, "deleted": deleted}.items():
        _fetch_each_way(name, group, orders)


@under_both_protocols(TxnOffsetCommit=3, JoinGroup=5, SyncGroup=3)
def for_a_classic_member(talk: Conversation) -> None:
    orders, group, till = topics.create(talk), Group(talk), Producer(talk).init("starts")
    ann = ClassicMember(group, "ann", instance="host")

    def send(label: str, member: str, generation: int, instance: str | None = None) -> None:
        who = {"member_id": member, "generation_id_or_member_epoch": generation}
        till.send_offset(label, group, orders, 1, **who, group_instance_id=instance)

    till.add_offsets("adds", group)
    send("no such group", "ann", 1)
    form(ann)
    send("the member", ann.id, ann.generation, "host")
    send("nobody", "", -1)
    send("a stranger", "stranger", ann.generation)
    send("a stranger with its instance id", "stranger", ann.generation, "host")
    send("another generation", ann.id, ann.generation + 1)
    send("no generation", ann.id, -1)
    send("a generation alone", "", ann.generation)
    bob_joins = ClassicMember(group, "bob").begin_join("bob joins")
    group.await_classic("PreparingRebalance", 2)
    send("while members rejoin", ann.id, ann.generation)
    ann.join("ann rejoins")
    bob_joins()
    send("before the assignment", ann.id, ann.generation)
    till.end("commits", COMMIT)


@under_both_protocols(TxnOffsetCommit=3)
def for_a_consumer(talk: Conversation) -> None:
    orders, group, till = topics.create(talk), Group(talk), Producer(talk).init("starts")
    ann = Consumer(group, "ann")
    ann.join("joins", orders)
    till.add_offsets("adds", group)
    for label, (member, epoch) in {
        "the member": (ann.id, ann.epoch),
        "nobody": ("", -1),
        "a stranger": ("stranger", ann.epoch),
        "an epoch ahead": (ann.id, ann.epoch + 1),
        "an epoch behind": (ann.id, ann.epoch - 1),
    }.items():
        who = {"member_id": member, "generation_id_or_member_epoch": epoch}
        till.send_offset(label, group, orders, 1, **who)
    till.end("commits", COMMIT)
