"""The classic group protocol, with dynamic members."""

from ..conversation import Conversation
from ..groups import ClassicMember, Group, form
from ..sequence import sequence


@sequence()
def one_member_comes_and_goes(talk: Conversation) -> None:
    group = Group(talk)
    ann = ClassicMember(group, "ann")
    group.describe("before it exists")
    ann.join("joins")
    group.await_classic("CompletingRebalance", 1)
    group.describe("awaiting the assignment")
    ann.heartbeat("before syncing")
    ann.sync("assigns", ann)
    ann.sync("syncs again", ann)
    ann.heartbeat("stable")
    group.describe("stable")
    ann.leave("leaves")
    group.describe("empty")
    ann.heartbeat("after leaving")
    ann.sync("after leaving")
    ann.leave("leaves again")
    ann.try_join("with the old id")
    ClassicMember(group, "bob", "other", protocol_type="connect").join("another type, once empty")


@sequence()
def bad_joins(talk: Conversation) -> None:
    group = Group(talk)
    ann, bob = ClassicMember(group, "ann"), ClassicMember(group, "bob")
    ann.try_join("empty group id", group_id="")
    ann.try_join("session too short", session_timeout_ms=99)
    ann.try_join("session too long", session_timeout_ms=1_800_001)
    ann.try_join("unknown id, unknown group", member_id="stranger")
    group.describe("after the refusals")
    ann.try_join("no protocols", protocols=[])
    ann.try_join("no protocol type", protocol_type="")
    form(ann)
    bob.try_join("unknown id", member_id="stranger")
    bob.try_join("another protocol type", protocol_type="connect")
    bob.try_join("no common protocol", protocols=[{"name": "sticky"}])
    bob.try_join("no protocols, live group", protocols=[])
    ann.try_join("a member changes type", protocol_type="connect")
    ann.heartbeat("undisturbed")


@sequence()
def bad_syncs_heartbeats_and_leaves(talk: Conversation) -> None:
    ann = ClassicMember(Group(talk), "ann")
    ann.join("joins")
    wrongs = {
        "empty group id": {"group_id": ""},
        "unknown group": {"group_id": talk.name("absent")},
        "unknown member": {"member_id": "stranger"},
        "no member id": {"member_id": ""},
        "old generation": {"generation_id": 0},
        "future generation": {"generation_id": 9},
        "unknown member and generation": {"member_id": "stranger", "generation_id": 9},
    }
    for state in ("completing", "stable"):
        for label, fields in wrongs.items():
            ann.sync(f"{label}, {state}", **fields)
            ann.heartbeat(f"{label}, {state}", **fields)
        ann.sync(f"right, {state}", ann)
    ann.sync("wrong protocol type", protocol_type="connect")
    ann.sync("wrong protocol name", protocol_name="sticky")
    ann.sync("no protocol", protocol_type=None, protocol_name=None)
    ann.leave("unknown member", member_id="stranger")
    ann.leave("no member id", member_id="")
    ClassicMember(Group(talk, "absent"), "bob").leave("unknown group", member_id="stranger")
    ClassicMember(Group(talk, ""), "bob").leave("empty group id", member_id="stranger")
    ann.heartbeat("undisturbed")


@sequence()
def concurrent_joins_make_one_generation(talk: Conversation) -> None:
    group = Group(talk)
    ann, bob, cat = (ClassicMember(group, name) for name in ("ann", "bob", "cat"))
    form(ann)
    bob_joined = bob.begin_join("bob joins")
    group.await_classic("PreparingRebalance", 2)
    cat_joined = cat.begin_join("cat joins")
    group.await_classic("PreparingRebalance", 3)
    group.describe("preparing")
    ann.heartbeat("preparing")
    ann.sync("preparing")
    ann.join("ann rejoins")
    bob_joined()
    cat_joined()
    bob_synced = bob.begin_sync("a follower's assignments are ignored", ann, bob, cat)
    ann.sync("the leader leaves cat out", ann, bob)
    bob_synced()
    cat.sync("left out")
    group.describe("stable")
    ann.heartbeat("previous generation", generation_id=ann.generation - 1)
    ClassicMember(group, "dan").try_join("one too many")
    bob.heartbeat("undisturbed")


@sequence()
def members_vote_among_common_protocols(talk: Conversation) -> None:
    group = Group(talk)
    ann = ClassicMember(group, "ann", "range", "sticky", "own")
    bob = ClassicMember(group, "bob", "sticky", "range")
    cat = ClassicMember(group, "cat", "own", "sticky", "range")
    form(ann, bob, cat)
    group.describe("voted")
    cat.try_join("a protocol that only the leader shares", protocols=[{"name": "own"}])


@sequence()
def rejoining(talk: Conversation) -> None:
    group = Group(talk)
    ann, bob = ClassicMember(group, "ann"), ClassicMember(group, "bob")
    form(ann, bob)
    bob.join("an unchanged follower")
    ann.heartbeat("no rebalance")
    bob_joined = bob.begin_join("new metadata", protocols=[{"name": "range", "metadata": b"new"}])
    group.await_classic("PreparingRebalance", 2)
    ann.join("the leader follows")
    bob_joined()
    ann.join("the leader repeats its join")
    ann.sync("assigns", ann, bob)
    ann_joined = ann.begin_join("an unchanged leader")
    group.await_classic("PreparingRebalance", 2)
    bob.join("the follower follows")
    ann_joined()


@sequence()
def the_leader_leaves(talk: Conversation) -> None:
    group = Group(talk)
    ann, bob = ClassicMember(group, "ann"), ClassicMember(group, "bob")
    form(ann, bob)
    ann.leave("leaves")
    bob.heartbeat("told to rejoin")
    bob.join("takes over")
    bob.sync("assigns to one who has left", ann, bob)
    group.describe("stable")


@sequence()
def a_rebalance_interrupts_a_sync(talk: Conversation) -> None:
    group = Group(talk)
    ann, bob = ClassicMember(group, "ann"), ClassicMember(group, "bob")
    form(ann)
    bob_joined = bob.begin_join("bob joins")
    group.await_classic("PreparingRebalance", 2)
    ann.join("ann rejoins")
    bob_joined()
    bob_synced = bob.begin_sync("waits for the leader")
    ann.leave("leaves without assigning")
    bob_synced()


@sequence()
def a_leave_completes_a_rebalance(talk: Conversation) -> None:
    group = Group(talk)
    ann, bob = ClassicMember(group, "ann"), ClassicMember(group, "bob")
    form(ann)
    bob_joined = bob.begin_join("bob joins")
    group.await_classic("PreparingRebalance", 2)
    ann.leave("leaves instead of rejoining")
    bob_joined()


@sequence(JoinGroup=4)
def a_member_that_has_only_its_id(talk: Conversation) -> None:
    group = Group(talk)
    ann = ClassicMember(group, "ann")
    ann.id = ann.try_join("asks for an id").member_id
    group.await_classic("Empty", 0)
    group.describe("pending")
    ann.heartbeat("pending")
    ann.sync("pending")
    ann.leave("pending")
    ann.try_join("after leaving")


@sequence(JoinGroup=4)
def a_rebalance_waits_for_a_member_that_has_its_id(talk: Conversation) -> None:
    group = Group(talk)
    ann, bob = ClassicMember(group, "ann"), ClassicMember(group, "bob")
    form(ann)
    bob.id = bob.try_join("asks for an id").member_id
    ann.heartbeat("no rebalance yet")
    ann_joined = ann.begin_join("the leader starts one")
    group.await_classic("PreparingRebalance", 1)
    bob.join("completes it")
    ann_joined()


@sequence()
def a_member_leaves_while_its_join_is_held(talk: Conversation) -> None:
    group = Group(talk)
    ann, bob = ClassicMember(group, "ann"), ClassicMember(group, "bob")
    form(ann, bob)
    bob_joined = bob.begin_join("held", protocols=[{"name": "range"}])
    group.await_classic("PreparingRebalance", 2)
    bob.leave("leaves")
    bob_joined()
    ann.join("alone")


@sequence(LeaveGroup=3)
def several_leave_at_once(talk: Conversation) -> None:
    group = Group(talk)
    ann, bob, cat = (ClassicMember(group, name) for name in ("ann", "bob", "cat"))
    form(ann, bob, cat)
    talk.ask("nobody", "LeaveGroup", group_id=group.id, members=[])
    cat.heartbeat("undisturbed")
    members = [{"member_id": who, "reason": "done"} for who in (ann.id, "stranger", bob.id)]
    talk.ask("two and a stranger", "LeaveGroup", group_id=group.id, members=members)
    cat.join("the last one rejoins")


@sequence()
def a_session_expires(talk: Conversation) -> None:
    group = Group(talk)
    ann = ClassicMember(group, "ann")
    ann.join("joins")
    ann.sync("assigns", ann)
    ann.join("shortens its session", session_timeout_ms=100)
    group.await_classic("Empty", 0)
    ann.heartbeat("expired")
    ClassicMember(group, "bob").join("the next generation")


@sequence(JoinGroup=1)
def a_member_never_syncs(talk: Conversation) -> None:
    group = Group(talk)
    ann = ClassicMember(group, "ann", rebalance_timeout_ms=200)
    ann.join("joins")
    group.await_classic("Empty", 0)
    ann.sync("too late", ann)


@sequence(JoinGroup=1)
def a_member_never_rejoins(talk: Conversation) -> None:
    group = Group(talk)
    ann, bob = ClassicMember(group, "ann"), ClassicMember(group, "bob", rebalance_timeout_ms=100)
    form(ann, bob)
    ann.leave("takes the long timeout with it")
    group.await_classic("Empty", 0)
    bob.heartbeat("evicted")
