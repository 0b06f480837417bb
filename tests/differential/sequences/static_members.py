"""Members with a `group.instance.id`, under both protocols."""

from .. import topics
from ..conversation import Conversation
from ..groups import LEAVE, LEAVE_FOR_A_WHILE, ClassicMember, Consumer, Group, form
from ..sequence import sequence

_STATIC = {
    "JoinGroup": 5,
    "SyncGroup": 3,
    "Heartbeat": 3,
    "LeaveGroup": 3,
    "OffsetCommit": 7,
    "DescribeGroups": 4,
}


def _pair(group: Group) -> tuple[ClassicMember, ClassicMember]:
    ann, bob = (ClassicMember(group, name, instance=f"host-{name}") for name in ("ann", "bob"))
    form(ann, bob)
    return ann, bob


def _restarted(member: ClassicMember, *protocols: str) -> ClassicMember:
    return ClassicMember(member.group, f"new {member.name}", *protocols, instance=member.instance)


@sequence(**_STATIC)
def a_follower_restarts(talk: Conversation) -> None:
    orders, group = topics.create(talk), Group(talk)
    ann, bob = _pair(group)
    new_bob = _restarted(bob)
    new_bob.join("comes back")
    new_bob.sync("gets the old assignment")
    ann.heartbeat("no rebalance")
    group.describe("replaced")
    bob.heartbeat("fenced")
    bob.sync("fenced")
    bob.try_join("fenced")
    bob.commit("fenced", orders, 1)
    bob.leave("fenced")
    bob.heartbeat("the old id alone", group_instance_id=None)
    new_bob.heartbeat("the new id alone", group_instance_id=None)
    new_bob.commit("commits", orders, 2)


@sequence(**_STATIC)
def the_leader_restarts(talk: Conversation) -> None:
    group = Group(talk)
    ann, bob = _pair(group)
    new_ann = _restarted(ann)
    new_ann.join("comes back")
    new_ann.sync("gets the old assignment")
    bob.heartbeat("no rebalance")
    bob.join("learns who leads")


@sequence(**_STATIC)
def a_restart_changes_the_protocol(talk: Conversation) -> None:
    ann = ClassicMember(Group(talk), "ann", "range", "sticky", instance="host-ann")
    form(ann)
    new_ann = _restarted(ann, "sticky")
    new_ann.join("comes back")
    new_ann.sync("assigns", new_ann)
    _restarted(new_ann, "other").try_join("nothing in common with its old self")


@sequence(**_STATIC)
def a_restart_during_a_rebalance(talk: Conversation) -> None:
    group = Group(talk)
    ann, bob = _pair(group)
    bob_joined = bob.begin_join("held, then fenced", protocols=[{"name": "range"}])
    group.await_classic("PreparingRebalance", 2)
    new_bob_joined = _restarted(bob).begin_join("comes back")
    bob_joined()
    ann.join("rejoins")
    new_bob_joined()


@sequence(**_STATIC)
def a_restart_before_the_assignment(talk: Conversation) -> None:
    ann = ClassicMember(Group(talk), "ann", instance="host-ann")
    ann.join("joins")
    _restarted(ann).join("comes back")
    ann.sync("fenced", ann)


@sequence(**_STATIC)
def wrong_instances_and_removal(talk: Conversation) -> None:
    group = Group(talk)
    ann, bob = _pair(group)
    for label, instance in [("another's instance", bob.instance), ("unknown instance", "nowhere")]:
        ann.heartbeat(label, group_instance_id=instance)
        ann.sync(label, group_instance_id=instance)
        ann.try_join(label, group_instance_id=instance)
        ann.leave(label, group_instance_id=instance)
    bob.leave("removed by instance alone", member_id="")
    bob.heartbeat("removed")
    ann.heartbeat("told to rejoin")
    ann.leave("by instance and id")
    group.describe("empty")


@sequence(**_STATIC)
def a_full_group_takes_back_its_own(talk: Conversation) -> None:
    group = Group(talk)
    ann, bob, cat, dan = (ClassicMember(group, name, instance=name) for name in "abcd")
    form(ann, bob, cat)
    dan.try_join("one too many")
    _restarted(cat).join("comes back to a full group")


@sequence(**_STATIC)
def a_silent_instance_stays_through_a_rebalance(talk: Conversation) -> None:
    group = Group(talk)
    ann = ClassicMember(group, "ann")
    bob, cat = (
        ClassicMember(group, n, instance=n, rebalance_timeout_ms=100) for n in ("bob", "cat")
    )
    form(ann, bob, cat)
    ann.leave("takes the long timeout with it")
    cat.join("rejoins")


@sequence()
def a_consumer_is_away_while_the_group_changes(talk: Conversation) -> None:
    orders, refunds = topics.create(talk, partitions=2), topics.create(talk, "refunds")
    group = Group(talk)
    ann, bob = Consumer(group, "ann", "host-ann"), Consumer(group, "bob", "host-bob")
    ann.join("ann joins", orders)
    ann.heartbeat("steps out", member_epoch=LEAVE_FOR_A_WHILE)
    ann.commit("while away", orders, 1)
    ann.heartbeat("while away")
    group.delete("while away")
    bob.join("bob waits for a partition", orders)
    new_ann = Consumer(group, "new-ann", "host-ann")
    new_ann.join("comes back for more topics", orders, refunds)
    for member in (new_ann, bob):
        member.acknowledge(f"{member.id} settles")
    group.describe_consumers("settled")


@sequence()
def a_consumer_restarts(talk: Conversation) -> None:
    orders, group = topics.create(talk, partitions=2), Group(talk)
    ann, new_ann = Consumer(group, "ann", "host-ann"), Consumer(group, "new-ann", "host-ann")
    ann.join("joins", orders)
    new_ann.join("while the instance is in use", orders)
    new_ann.heartbeat("with the other's epoch", member_epoch=ann.epoch)
    ann.heartbeat("unknown instance", instance_id="nowhere")
    ann.heartbeat("steps out", member_epoch=LEAVE_FOR_A_WHILE)
    group.describe_consumers("stepped out")
    new_ann.join("comes back", orders)
    group.describe_consumers("replaced")
    ann.heartbeat("fenced")
    ann.heartbeat("fenced, leaving", member_epoch=LEAVE_FOR_A_WHILE)
    new_ann.heartbeat("steps out too", member_epoch=LEAVE_FOR_A_WHILE)
    new_ann.join("comes back under the same id", orders)
    new_ann.heartbeat("leaves for good", member_epoch=LEAVE)
    group.describe_consumers("empty")


@sequence(LeaveGroup=3)
def an_operator_removes_consumers(talk: Conversation) -> None:
    orders, group = topics.create(talk), Group(talk)
    ann, bob = Consumer(group, "ann", "host-ann"), Consumer(group, "bob")
    ann.join("ann joins", orders)
    bob.join("joins for no topics")
    members = [{"group_instance_id": "host-ann"}, {"member_id": "bob"}, {"member_id": "stranger"}]
    talk.ask("removes both", "LeaveGroup", group_id=group.id, members=members)
    ann.heartbeat("removed")
    group.describe_consumers("both removed")
