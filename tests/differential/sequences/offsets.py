"""Committing, fetching and deleting offsets."""

from .. import topics
from ..conversation import Conversation
from ..groups import LEAVE, ClassicMember, Consumer, Group, form, subscription
from ..sequence import sequence


@sequence()
def every_field_comes_back(talk: Conversation) -> None:
    orders, group = topics.create(talk, partitions=3), Group(talk)
    group.offsets("unknown group", orders)
    group.commit("first", orders, 5, {"committed_leader_epoch": 3, "committed_metadata": "née"})
    group.commit("null metadata", orders, 9, {"partition_index": 1, "committed_metadata": None})
    group.offsets("two of three", orders, [0, 1, 2])
    group.describe("a group of offsets alone")
    group.commit("backwards", orders, 2)
    group.commit("negative", orders, -7, {"partition_index": 1})
    group.commit(
        "with a retention time", orders, 4, {"partition_index": 2}, retention_time_ms=10**9
    )
    group.offsets("overwritten", orders, [0, 1, 2])
    group.offsets("a partition twice", orders, [0, 0])
    group.offsets("no partitions", orders, [])
    group.offsets("unknown partitions", orders, [-1, 3])
    group.offsets("unknown topic", topics.absent(talk))


@sequence(OffsetFetch=2)
def all_offsets_of_a_group(talk: Conversation) -> None:
    orders, refunds = topics.create(talk, partitions=2), topics.create(talk, "refunds")
    group = Group(talk)
    group.offsets("unknown group", None)
    group.commit("orders", orders, 5, {"partition_index": 1})
    group.commit("orders again", orders, 6, {"partition_index": 1})
    group.commit("refunds", refunds, 7)
    group.offsets("all", None)
    topics.delete(talk, refunds)
    talk.await_metadata()
    group.offsets("after a topic is deleted", None)
    group.offsets("of the topic made anew", topics.create(talk, "refunds"))


@sequence(OffsetFetch=8)
def several_groups_at_once(talk: Conversation) -> None:
    orders, billing, audit = topics.create(talk), Group(talk), Group(talk, "audit")
    billing.commit("billing", orders, 1)
    audit.commit("audit", orders, 2)
    groups = [
        {"group_id": billing.id, "topics": None},
        {"group_id": audit.id, "topics": [orders.named(partition_indexes=[0])]},
        {"group_id": talk.name("absent"), "topics": None},
    ]
    talk.ask("three", "OffsetFetch", groups=groups, require_stable=True)
    talk.ask("no topics", "OffsetFetch", groups=[{"group_id": billing.id, "topics": []}])
    talk.ask("no groups", "OffsetFetch", groups=[])


@sequence()
def bad_commits(talk: Conversation) -> None:
    orders, absent, group = topics.create(talk, partitions=2), topics.absent(talk), Group(talk)
    group.commit("unknown topic", absent, 1)
    group.commit("unknown partition", orders, 1, {"partition_index": 2})
    group.commit("negative partition", orders, 1, {"partition_index": -1})
    group.commit("unknown group", orders, 1, member_id="ann", generation_id_or_member_epoch=1)
    talk.ask("nothing", "OffsetCommit", group_id=group.id, topics=[])
    group.describe("after the refusals")
    partitions = [
        {"partition_index": 0, "committed_offset": 1, "committed_metadata": "m" * 4096},
        {"partition_index": 1, "committed_offset": 2, "committed_metadata": "m" * 4097},
        {"partition_index": 2, "committed_offset": 3},
    ]
    mixed = [orders.named(partitions=partitions), absent.named(partitions=partitions[:1])]
    talk.ask("good and bad together", "OffsetCommit", group_id=group.id, topics=mixed)
    group.offsets("only the good one", orders, [0, 1])
    twice = [orders.named(partitions=[{"committed_offset": 8}, {"committed_offset": 7}])]
    talk.ask("a partition twice", "OffsetCommit", group_id=group.id, topics=twice)
    group.offsets("the later one", orders)
    group.commit("a stranger", orders, 1, member_id="ann", generation_id_or_member_epoch=1)
    group.commit("a member id without a generation", orders, 1, member_id="ann")


@sequence()
def the_group_with_an_empty_id(talk: Conversation) -> None:
    orders, group = topics.create(talk), Group(talk, "")
    group.commit("commits", orders, 3)
    group.offsets("fetches", orders)
    group.describe("describes")
    group.delete_offset("deletes the offset", orders)
    group.delete("deletes the group")


@sequence()
def commits_of_classic_members(talk: Conversation) -> None:
    orders, group = topics.create(talk), Group(talk)
    ann, bob = ClassicMember(group, "ann"), ClassicMember(group, "bob")
    ann.join("joins")
    ann.commit("before the assignment", orders, 1)
    ann.sync("assigns", ann)
    ann.commit("stable", orders, 2)
    ann.commit("old generation", orders, 3, generation_id_or_member_epoch=0)
    ann.commit("future generation", orders, 3, generation_id_or_member_epoch=9)
    ann.commit("no generation", orders, 3, generation_id_or_member_epoch=-1)
    ann.commit("unknown member", orders, 3, member_id="stranger")
    group.commit("an outsider", orders, 3)
    group.offsets("only the member's", orders)
    group.offsets("naming a stranger", orders, member_id="stranger", member_epoch=9)
    bob_joined = bob.begin_join("bob joins")
    group.await_classic("PreparingRebalance", 2)
    ann.commit("while the group prepares", orders, 4)
    ann.leave("ann leaves")
    bob_joined()
    bob.leave("bob leaves")
    bob.commit("after leaving", orders, 5)
    group.offsets("outlives the members", orders)
    group.commit("an outsider, once empty", orders, 6)


@sequence()
def commits_of_consumers(talk: Conversation) -> None:
    orders, group = topics.create(talk, partitions=2), Group(talk)
    ann, bob = Consumer(group, "ann"), Consumer(group, "bob")
    ann.join("joins", orders)
    first = ann.epoch
    ann.commit("stable", orders, 1)
    ann.commit("future epoch", orders, 2, generation_id_or_member_epoch=first + 1)
    ann.commit("from before it joined", orders, 2, generation_id_or_member_epoch=first - 1)
    ann.commit("unknown member", orders, 2, member_id="stranger")
    group.commit("an outsider", orders, 2)
    bob.join(None, orders)
    ann.heartbeat("told to give one up")
    ann.commit("while giving it up", orders, 3, partition=1)
    ann.acknowledge("gives it up")
    ann.commit("old epoch, partition kept", orders, 4, generation_id_or_member_epoch=first)
    ann.commit("old epoch, partition lost", orders, 5, 1, generation_id_or_member_epoch=first)
    ann.commit("another's partition", orders, 6, partition=1)
    group.offsets("an outsider", orders, [0, 1])
    group.offsets("a member", orders, member_id="ann", member_epoch=ann.epoch)
    group.offsets("old epoch", orders, member_id="ann", member_epoch=first)
    group.offsets("future epoch", orders, member_id="ann", member_epoch=ann.epoch + 1)
    group.offsets("unknown member", orders, member_id="stranger", member_epoch=ann.epoch)
    for member in (ann, bob):
        member.heartbeat(f"{member.id} leaves", member_epoch=LEAVE)
    ann.commit("after leaving", orders, 7)
    group.commit("an outsider, once empty", orders, 8)


@sequence()
def deleting_offsets(talk: Conversation) -> None:
    orders, group = topics.create(talk, partitions=2), Group(talk)
    group.delete_offset("unknown group", orders)
    group.commit("first", orders, 1)
    group.commit("second", orders, 2, {"partition_index": 1})
    group.delete_offset("deletes", orders)
    group.delete_offset("again", orders)
    group.delete_offset("unknown partition", orders, 2)
    group.delete_offset("unknown topic", topics.absent(talk))
    talk.ask("nothing", "OffsetDelete", group_id=group.id, topics=[])
    group.offsets("one is left", orders, [0, 1])


@sequence()
def deleting_offsets_of_live_groups(talk: Conversation) -> None:
    orders, refunds = topics.create(talk), topics.create(talk, "refunds")
    groups = {kind: Group(talk, kind) for kind in ("classic", "garbled", "workers", "consumer")}
    for kind, group in groups.items():
        group.commit(f"{kind}, orders", orders, 1)
        group.commit(f"{kind}, refunds", refunds, 2)
    protocols = [{"name": "range", "metadata": subscription(orders)}]
    form(ClassicMember(groups["classic"], "ann", protocol_type="consumer", protocols=protocols))
    garbled = [{"name": "range", "metadata": b"\0"}]
    form(ClassicMember(groups["garbled"], "bob", protocol_type="consumer", protocols=garbled))
    form(ClassicMember(groups["workers"], "cat"))
    Consumer(groups["consumer"], "dan").join("joins", orders)
    for kind, group in groups.items():
        group.delete_offset(f"{kind}, subscribed", orders)
        group.delete_offset(f"{kind}, not subscribed", refunds)
        group.offsets(f"{kind}, orders", orders)
        group.offsets(f"{kind}, refunds", refunds)
