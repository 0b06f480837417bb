"""The consumer protocol, in which the broker assigns."""

from harness.admin import TIMEOUT_MS, only
from harness.waiting import wait_for
from harness.wire import Struct

from .. import topics
from ..conversation import Conversation
from ..groups import (
    LEAVE,
    LEAVE_FOR_A_WHILE,
    ClassicMember,
    Consumer,
    Group,
    form,
    owning,
    subscription,
)
from ..sequence import sequence


@sequence()
def one_member_comes_and_goes(talk: Conversation) -> None:
    orders, group = topics.create(talk, partitions=3), Group(talk)
    ann = Consumer(group, "ann")
    group.describe_consumers("before it exists")
    ann.join("joins", orders, rack_id="rack-1", server_assignor=None)
    ann.acknowledge("acknowledges")
    ann.heartbeat("idle")
    names = [orders.name]
    ann.acknowledge("says everything", rebalance_timeout_ms=60_000, subscribed_topic_names=names)
    group.describe_consumers("stable")
    group.describe("asked as a classic group")
    ann.join("joins again", orders, server_assignor=None)
    ann.heartbeat("leaves", member_epoch=LEAVE)
    group.describe_consumers("empty")
    ann.heartbeat("after leaving")
    ann.heartbeat("leaves again", member_epoch=LEAVE)
    ann.join("comes back", orders)


@sequence()
def bad_heartbeats(talk: Conversation) -> None:
    orders, group = topics.create(talk), Group(talk)
    ann = Consumer(group, "ann")
    for label, fields in {
        "empty group id": {"group_id": ""},
        "blank group id": {"group_id": " "},
        "empty instance id": {"instance_id": ""},
        "empty rack": {"rack_id": ""},
        "no rebalance timeout": {"rebalance_timeout_ms": -1},
        "no subscription": {"subscribed_topic_names": None},
        "no list of partitions": {"topic_partitions": None},
        "owns partitions already": {"topic_partitions": owning({orders: [0]})},
        "unknown assignor": {"server_assignor": "sticky"},
        "epoch below -2": {"member_epoch": -3},
        "steps out without an instance": {"member_epoch": LEAVE_FOR_A_WHILE},
        "unknown group": {"member_epoch": 5},
        "leaves an unknown group": {"member_epoch": LEAVE},
    }.items():
        ann.join(label, orders, **fields)
    talk.ask("bad ids", "ConsumerGroupDescribe", group_ids=["", group.id])
    ann.join("joins", orders)
    ann.heartbeat("unknown member", member_id="stranger")
    ann.heartbeat("no member id", member_id="")
    ann.heartbeat("future epoch", member_epoch=ann.epoch + 1)
    ann.heartbeat("undisturbed")


@sequence()
def the_broker_names_a_member_only_in_version_0(talk: Conversation) -> None:
    reply = Consumer(Group(talk), "").join("joins without an id", topics.create(talk))
    talk.alias(reply.member_id, "generated")


@sequence()
def a_partition_changes_hands(talk: Conversation) -> None:
    orders, group = topics.create(talk, partitions=2), Group(talk)
    ann, bob = Consumer(group, "ann"), Consumer(group, "bob")
    ann.join("ann joins", orders)
    first_epoch = ann.epoch
    bob.join("bob waits for a partition", orders)
    group.describe_consumers("reconciling")
    ann.heartbeat("told to give one up")
    ann.heartbeat("still has both", topic_partitions=owning({orders: [0, 1]}))
    bob.heartbeat("bob waits on")
    group.describe_consumers("revoking")
    ann.acknowledge("gives it up")
    ann.acknowledge("repeats that, having lost the reply", member_epoch=first_epoch)
    ann.heartbeat("old epoch, no partitions named", member_epoch=first_epoch)
    both = owning({orders: [0, 1]})
    ann.heartbeat("old epoch, too many partitions", member_epoch=first_epoch, topic_partitions=both)
    bob.heartbeat("gets it")
    group.describe_consumers("stable")
    ann.heartbeat("leaves", member_epoch=LEAVE)
    group.describe_consumers("one left")
    bob.heartbeat("gets both")


@sequence()
def a_member_never_gives_up_its_partition(talk: Conversation) -> None:
    orders, group = topics.create(talk, partitions=2), Group(talk)
    ann, bob = Consumer(group, "ann"), Consumer(group, "bob")
    ann.join("ann joins", orders, rebalance_timeout_ms=100)
    bob.join("bob waits for a partition", orders)
    ann.heartbeat("told to give one up")
    wait_for(
        "ann to be fenced",
        lambda: only(talk.call("ConsumerGroupDescribe", group_ids=[group.id]).groups).members,
        lambda members: len(members) == 1,
    )
    ann.acknowledge("too late")
    bob.heartbeat("gets both")


@sequence()
def subscriptions_and_topics_change(talk: Conversation) -> None:
    orders, refunds = topics.create(talk), topics.create(talk, "refunds", 2)
    group = Group(talk)
    ann = Consumer(group, "ann")
    ann.join("joins", orders)
    ann.acknowledge("adds a topic", subscribed_topic_names=[orders.name, refunds.name])
    ann.acknowledge("swaps one", subscribed_topic_names=[refunds.name, talk.name("late")])
    ann.acknowledge("has dropped it")
    topics.create(talk, "late")
    ann.acknowledge("a subscribed topic appears")
    grown = [{"name": refunds.name, "count": 3, "assignments": None}]
    talk.call("CreatePartitions", topics=grown, timeout_ms=TIMEOUT_MS)
    ann.acknowledge("a topic grows")
    topics.delete(talk, refunds)
    ann.acknowledge("a topic goes")
    ann.acknowledge("has dropped that too")
    ann.acknowledge("unsubscribes", subscribed_topic_names=[])
    ann.acknowledge("owns nothing")
    group.describe_consumers("idle")


@sequence()
def a_fenced_member_starts_over(talk: Conversation) -> None:
    orders, group = topics.create(talk, partitions=2), Group(talk)
    ann, bob = Consumer(group, "ann"), Consumer(group, "bob")
    ann.join("ann joins", orders)
    bob.join("bob waits for a partition", orders)
    ann.heartbeat("told to give one up")
    ann.join("joins again, owning nothing", orders)
    bob.heartbeat("gets it")
    group.describe_consumers("stable")


@sequence()
def a_member_leaves_before_it_is_given_anything(talk: Conversation) -> None:
    orders, group = topics.create(talk, partitions=2), Group(talk)
    ann, bob = Consumer(group, "ann"), Consumer(group, "bob")
    ann.join("ann joins", orders)
    bob.join("bob waits for a partition", orders)
    ann.heartbeat("told to give one up")
    bob.heartbeat("leaves", member_epoch=LEAVE)
    ann.heartbeat("is still revoking")
    ann.acknowledge("gives it up, and gets it back")
    group.describe_consumers("stable")


@sequence()
def a_topic_is_made_anew(talk: Conversation) -> None:
    orders, group = topics.create(talk), Group(talk)
    ann = Consumer(group, "ann")
    ann.join("joins", orders)
    topics.delete(talk, orders)
    group.describe_consumers("the topic is gone")
    talk.aliases[topics.create(talk).id] = "<new orders>"
    ann.acknowledge("told to give up the old one")
    ann.acknowledge("gets the new one")


@sequence()
def range_keeps_equal_partition_numbers_together(talk: Conversation) -> None:
    orders, refunds = topics.create(talk, partitions=4), topics.create(talk, "refunds", 4)
    group = Group(talk)
    members = [Consumer(group, name, f"host-{name}") for name in ("cat", "ann", "bob")]
    for member in members:
        member.join(None, orders, refunds)
    _reconcile(members, partitions=8)
    group.describe_consumers("stable")
    Consumer(group, "dan").join("one too many", orders)


@sequence()
def uniform_spreads_evenly(talk: Conversation) -> None:
    orders, refunds = topics.create(talk, partitions=4), topics.create(talk, "refunds", 3)
    members = [Consumer(Group(talk), name) for name in ("ann", "bob", "cat")]
    for member in members:
        member.join(None, orders, refunds, server_assignor="uniform")
    _reconcile(members, partitions=7)
    shares = Struct(shares=[member.partition_count() for member in members])
    talk.keep("three members", "ConsumerGroupHeartbeat", shares)
    members[0].heartbeat(None, subscribed_topic_names=[refunds.name])
    members[1].heartbeat(None, subscribed_topic_names=[orders.name])
    members[2].heartbeat("cat leaves", member_epoch=LEAVE)
    _reconcile(members[:2], partitions=7)
    members[0].group.describe_consumers("one topic each")


def _reconcile(members: list[Consumer], partitions: int) -> None:
    # One round to be told, one to give up, and one to be given.
    for _ in range(3):
        for member in members:
            member.acknowledge(None)
    assert sum(member.partition_count() for member in members) == partitions


@sequence(ConsumerGroupHeartbeat=1)
def patterns(talk: Conversation) -> None:
    for short in ("orders-eu", "orders-us", "old-orders-eu", "orders-eu-old"):
        topics.create(talk, short)
    ann = Consumer(Group(talk), "ann")
    for label, pattern in {"unbalanced": "(", "lookahead": "(?=a)", "backref": r"(a)\1"}.items():
        ann.join(label, subscribed_topic_regex=pattern)
    # Kafka resolves a pattern in the background, so the epochs on the way are not compared.
    ann.join(None, subscribed_topic_names=None, subscribed_topic_regex=talk.name("orders-.."))
    wait_for("the pattern to match", lambda: ann.acknowledge(None) and ann.assigned)
    matched = Struct(topics=[Struct(**topic) for topic in ann.assigned])
    talk.keep("matches whole names", "ConsumerGroupHeartbeat", matched)
    ann.acknowledge(None, subscribed_topic_regex="")
    talk.keep("pattern dropped", "ConsumerGroupHeartbeat", ann.partition_count())


@sequence()
def an_empty_group_changes_protocol(talk: Conversation) -> None:
    orders, group = topics.create(talk), Group(talk)
    ann, bob = ClassicMember(group, "ann"), Consumer(group, "bob")
    form(ann)
    ann.commit("classic", orders, 7)
    group.describe_consumers("asked as a consumer group")
    bob.join("a live group of another type", orders)
    bob.heartbeat("not joining", member_epoch=3)
    ann.leave("leaves")
    bob.join("takes over", orders)
    group.offsets("kept", orders)
    ann.heartbeat("a classic stranger")
    ann.sync("a classic stranger")
    bob.heartbeat("leaves", member_epoch=LEAVE)
    ClassicMember(group, "cat").join("takes it back")
    group.offsets("kept again", orders)


@sequence()
def a_live_group_changes_protocol(talk: Conversation) -> None:
    orders, group = topics.create(talk), Group(talk)
    protocols = [{"name": "range", "metadata": subscription(orders)}]
    ann = ClassicMember(group, "ann", protocol_type="consumer", protocols=protocols)
    ann.join("joins")
    ann.sync("assigns nothing")
    joined = Consumer(group, "bob").join(None, orders)
    talk.keep("joins live classic consumers", "ConsumerGroupHeartbeat", joined.error_code)
