"""Finding, listing and deleting groups."""

from .. import topics
from ..conversation import Conversation
from ..groups import LEAVE, ClassicMember, Consumer, Group, form
from ..sequence import sequence


@sequence()
def finding_the_coordinator(talk: Conversation) -> None:
    group = talk.name("billing")
    talk.ask("a group", "FindCoordinator", key=group, coordinator_keys=[group])
    talk.ask("empty id", "FindCoordinator", key="", coordinator_keys=[""])
    talk.ask("several", "FindCoordinator", key=group, coordinator_keys=[group, "other", group])
    talk.ask("none", "FindCoordinator", key=group, coordinator_keys=[])
    talk.ask("unknown key type", "FindCoordinator", key="k", coordinator_keys=["k"], key_type=9)


@sequence()
def listing(talk: Conversation) -> None:
    orders = topics.create(talk)
    Group(talk, "offsets").commit("commits", orders, 1)
    form(ClassicMember(Group(talk, "classic"), "ann"))
    completing = Group(talk, "completing")
    ClassicMember(completing, "bob").join("joins")
    completing.await_classic("CompletingRebalance", 1)
    Consumer(Group(talk, "consumer"), "cat").join("cat joins", orders)
    dan = Consumer(Group(talk, "left"), "dan")
    dan.join("dan joins", orders)
    dan.heartbeat("dan leaves", member_epoch=LEAVE)
    for label, filters in {
        "all": {},
        "one state": {"states_filter": ["Stable"]},
        "states in any case": {"states_filter": ["EMPTY", "completingrebalance"]},
        "unknown state": {"states_filter": ["Asleep"]},
        "one type": {"types_filter": ["consumer"]},
        "type in any case, and state": {"types_filter": ["Classic"], "states_filter": ["Empty"]},
        "unknown type": {"types_filter": ["other"]},
    }.items():
        talk.ask(label, "ListGroups", **filters)
    names = [talk.name(short) for short in ("classic", "consumer", "absent")]
    talk.ask("several", "DescribeGroups", groups=names, include_authorized_operations=True)
    talk.ask(
        "several", "ConsumerGroupDescribe", group_ids=names, include_authorized_operations=True
    )
    talk.ask("a group twice", "DescribeGroups", groups=names[:1] * 2)
    talk.ask("a group twice", "ConsumerGroupDescribe", group_ids=names[1:2] * 2)


@sequence()
def deleting_a_classic_group(talk: Conversation) -> None:
    orders, group = topics.create(talk), Group(talk)
    ann = ClassicMember(group, "ann")
    group.delete("unknown")
    ann.join("joins")
    group.delete("rebalancing")
    ann.sync("assigns", ann)
    ann.commit("commits", orders, 4)
    group.delete("stable")
    ann.leave("leaves")
    group.delete("empty")
    group.delete("again")
    group.describe("deleted")
    group.offsets("deleted", orders)
    talk.ask("deleted", "ListGroups")
    ClassicMember(group, "bob").join("generations start over")


@sequence()
def deleting_a_consumer_group(talk: Conversation) -> None:
    orders, group, audit = topics.create(talk), Group(talk), Group(talk, "audit")
    ann = Consumer(group, "ann")
    audit.commit("audit", orders, 1)
    group.commit("before anyone joins", orders, 4)
    ann.join("joins", orders)
    group.delete("stable")
    ann.heartbeat("leaves", member_epoch=LEAVE)
    talk.ask("several", "DeleteGroups", groups_names=[group.id, talk.name("absent"), audit.id])
    talk.ask("none", "DeleteGroups", groups_names=[])
    group.describe_consumers("deleted")
    group.offsets("deleted", orders)
    ann.join("epochs start over", orders)
