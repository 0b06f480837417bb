"""Groups and members of both protocols, which remember what a client would."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from harness import wire
from harness.admin import only
from harness.errors import Error
from harness.waiting import wait_for
from harness.wire import Struct

from .conversation import Conversation
from .topics import Fields, Topic

LONG_MS = 120_000
JOIN, LEAVE, LEAVE_FOR_A_WHILE = 0, -1, -2


def subscription(*topics: Topic) -> bytes:
    names = [topic.name for topic in topics]
    return b"\0\0" + wire.encode("ConsumerProtocolSubscription", 0, {"topics": names})


class Group:
    def __init__(self, talk: Conversation, short: str = "billing") -> None:
        self.talk = talk
        self.id = talk.name(short) if short else ""

    def describe(self, label: str) -> None:
        self.talk.ask(label, "DescribeGroups", groups=[self.id])

    def describe_consumers(self, label: str) -> None:
        self.talk.ask(label, "ConsumerGroupDescribe", group_ids=[self.id])

    def delete(self, label: str) -> None:
        self.talk.ask(label, "DeleteGroups", groups_names=[self.id])

    def await_classic(self, state: str, members: int) -> None:
        """Also needed before a new group is described: Kafka answers its first join earlier."""
        wait_for(
            f"{self.id} to be {state} with {members} members",
            lambda: only(self.talk.call("DescribeGroups", groups=[self.id]).groups),
            lambda group: (group.group_state, len(group.members)) == (state, members),
        )

    def commit(
        self, label: str, topic: Topic, offset: int, entry: Fields | None = None, **fields: Any
    ) -> None:
        partitions = [{"committed_offset": offset, **(entry or {})}]
        topics = [topic.named(partitions=partitions)]
        self.talk.ask(label, "OffsetCommit", group_id=self.id, topics=topics, **fields)

    def offsets(
        self,
        label: str,
        topic: Topic | None,
        partitions: Sequence[int] = (0,),
        require_stable: bool = False,
        **member: Any,
    ) -> None:
        """Asks in both of the request's layouts at once. Without a topic, asks for all."""
        asked: Fields = {"partition_indexes": partitions}
        self.talk.ask(
            label,
            "OffsetFetch",
            group_id=self.id,
            topics=topic and [{"name": topic.name, **asked}],
            groups=[{"group_id": self.id, "topics": topic and [topic.named(**asked)], **member}],
            require_stable=require_stable,
        )

    def delete_offset(self, label: str, topic: Topic, partition: int = 0) -> None:
        topics = [{"name": topic.name, "partitions": [{"partition_index": partition}]}]
        self.talk.ask(label, "OffsetDelete", group_id=self.id, topics=topics)


class ClassicMember:
    """Keyword arguments replace fields: those of the constructor, in every JoinGroup."""

    def __init__(
        self, group: Group, name: str, *protocols: str, instance: str | None = None, **joins: Any
    ) -> None:
        self.group, self.talk, self.name, self.instance = group, group.talk, name, instance
        self.id, self.generation, self._protocol = "", -1, "range"
        self._joins = {
            "session_timeout_ms": LONG_MS,
            "rebalance_timeout_ms": LONG_MS,
            "protocol_type": "workers",
            "protocols": [
                {"name": protocol, "metadata": f"{name} for {protocol}".encode()}
                for protocol in protocols or ["range"]
            ],
            **joins,
        }

    def try_join(self, label: str, **fields: Any) -> Struct:
        """Sends one JoinGroup, and does not act on the reply."""
        reply = self.talk.ask(label, "JoinGroup", **self._identity() | self._joins | fields)
        if not (self.id or fields.get("member_id")):
            self.talk.alias(reply.member_id, f"id given at {label}")
        return reply

    def begin_join(self, label: str, **fields: Any) -> Callable[[], None]:
        if not self.id and self.instance is None and self.talk.versions["JoinGroup"] >= 4:
            request = self._identity() | self._joins | fields
            self.id = self.talk.ask(f"{label}, without an id", "JoinGroup", **request).member_id
            self.talk.alias(self.id, self.name)
        receive = self.talk.begin(label, "JoinGroup", **self._identity() | self._joins | fields)

        def finish() -> None:
            reply = receive()
            self.talk.alias(reply.member_id, self.name)
            if reply.error_code == Error.NONE:
                self.id, self.generation = reply.member_id, reply.generation_id
                self._protocol = reply.protocol_name

        return finish

    def join(self, label: str, **fields: Any) -> None:
        self.begin_join(label, **fields)()

    def begin_sync(
        self, label: str, *assigned: "ClassicMember", **fields: Any
    ) -> Callable[[], Struct]:
        assignments = [
            {"member_id": member.id, "assignment": f"{member.name} in {self.generation}".encode()}
            for member in assigned
        ]
        request = self._identity(
            generation_id=self.generation,
            protocol_type=self._joins["protocol_type"],
            protocol_name=self._protocol,
            assignments=assignments,
        )
        return self.talk.begin(label, "SyncGroup", **request | fields)

    def sync(self, label: str, *assigned: "ClassicMember", **fields: Any) -> None:
        self.begin_sync(label, *assigned, **fields)()

    def heartbeat(self, label: str, **fields: Any) -> None:
        self.talk.ask(label, "Heartbeat", **self._identity(generation_id=self.generation) | fields)

    def commit(self, label: str, topic: Topic, offset: int, **fields: Any) -> None:
        identity: Fields = {
            "member_id": self.id,
            "group_instance_id": self.instance,
            "generation_id_or_member_epoch": self.generation,
        }
        self.group.commit(label, topic, offset, **identity | fields)

    def leave(self, label: str, **fields: Any) -> None:
        who = {"member_id": self.id, "group_instance_id": self.instance} | fields
        self.talk.ask(
            label, "LeaveGroup", group_id=self.group.id, member_id=who["member_id"], members=[who]
        )

    def _identity(self, **fields: Any) -> Fields:
        own = {"group_id": self.group.id, "member_id": self.id, "group_instance_id": self.instance}
        return own | fields


def form(leader: ClassicMember, *others: ClassicMember) -> None:
    """Brings these members into one stable generation."""
    leader.join(f"{leader.name} founds the group")
    if others:
        joins = []
        for count, member in enumerate(others, start=2):
            joins.append(member.begin_join(f"{member.name} joins the founder"))
            leader.group.await_classic("PreparingRebalance", count)
        leader.join(f"{leader.name} admits the others")
        for finish in joins:
            finish()
    leader.sync(f"{leader.name} assigns first", leader, *others)
    for member in others:
        member.sync(f"{member.name} gets a first assignment")
    leader.group.await_classic("Stable", 1 + len(others))


class Consumer:
    """A member under the consumer protocol. Keyword arguments replace fields of the heartbeat."""

    def __init__(self, group: Group, member_id: str, instance: str | None = None) -> None:
        self.group, self.talk, self.id, self.instance = group, group.talk, member_id, instance
        self.epoch = JOIN
        self.assigned: list[Fields] = []

    def join(self, label: str | None, *topics: Topic, **fields: Any) -> Struct:
        request = {
            "member_epoch": JOIN,
            "rebalance_timeout_ms": LONG_MS,
            "subscribed_topic_names": [topic.name for topic in topics],
            # Its result is fixed by the members' ids, where `uniform` has many right answers.
            "server_assignor": "range",
            "topic_partitions": [],
        }
        return self.heartbeat(label, **request | fields)

    def heartbeat(self, label: str | None, **fields: Any) -> Struct:
        """Without a label, the reply is not compared."""
        request = {
            "group_id": self.group.id,
            "member_id": self.id,
            "member_epoch": self.epoch,
            "instance_id": self.instance,
        } | fields
        if label is None:
            reply = self.talk.call("ConsumerGroupHeartbeat", **request)
        else:
            reply = self.talk.ask(label, "ConsumerGroupHeartbeat", **request)
        if reply.error_code == Error.NONE and reply.member_epoch > 0:
            self.epoch = reply.member_epoch
            if reply.assignment:
                self.assigned = [vars(topic) for topic in reply.assignment.topic_partitions]
        return reply

    def acknowledge(self, label: str | None, **fields: Any) -> Struct:
        return self.heartbeat(label, topic_partitions=self.assigned, **fields)

    def commit(self, label: str, topic: Topic, offset: int, partition: int = 0, **who: Any) -> None:
        identity = {"member_id": self.id, "generation_id_or_member_epoch": self.epoch}
        self.group.commit(label, topic, offset, {"partition_index": partition}, **identity | who)

    def partition_count(self) -> int:
        return sum(len(topic["partitions"]) for topic in self.assigned)


def owning(partitions: Mapping[Topic, Sequence[int]]) -> list[Fields]:
    return [{"topic_id": topic.id, "partitions": owned} for topic, owned in partitions.items()]
