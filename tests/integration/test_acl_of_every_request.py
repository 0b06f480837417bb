"""Each request that a broker advertises needs exactly the ACLs that it needs in Kafka."""

import functools
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pytest
from harness.access import (
    ALICE,
    ALLOW,
    EVERY_ACL,
    Acl,
    Kind,
    Op,
    acls_on,
    call_as,
    errors_in,
    quota_change,
    quotas_on,
    scram_user,
    secured_cluster,
    set_acls,
    users_on,
)
from harness.admin import TIMEOUT_MS, Resource, describe_config, only
from harness.apis import SERVED
from harness.batches import batch_of
from harness.cluster import Cluster
from harness.definitions import definition_of
from harness.errors import Error
from harness.own_requests import INSPECT_ALL, OWN_KEYS, own_request
from harness.sandbox import Sandbox
from harness.topic import create_partition, fresh_name
from harness.transactions import TRANSACTION, Transactor, abort_request, init_request
from harness.waiting import wait_for
from harness.watched_group import WatchedGroup

Fields = dict[str, Any]

DENIALS = {
    Kind.TOPIC: Error.TOPIC_AUTHORIZATION_FAILED,
    Kind.GROUP: Error.GROUP_AUTHORIZATION_FAILED,
    Kind.CLUSTER: Error.CLUSTER_AUTHORIZATION_FAILED,
    Kind.TRANSACTIONAL_ID: Error.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
}
NO_BROKER = 77
NO_TAGS = bytes([0])


class Scene:
    """A topic with a record, and a group of the same name that has committed an offset in it."""

    def __init__(self, cluster: Cluster) -> None:
        self.node = cluster[1]
        self.partition = create_partition(cluster, 1)
        self.partition.write("a")
        self.name, self.id = self.partition.topic.name, self.partition.topic.id
        self.new_name = fresh_name()
        # Somebody else's, for DeleteAcls to delete.
        self.other_acl = Acl(Op.READ, Kind.TOPIC, "other", principal="User:other")
        WatchedGroup(self.name, self.partition.topic).coordinator()
        wait_for(
            "a commit", lambda: not errors_in(self.node.call("OffsetCommit", **self.commit(0)))
        )

    def topics(self, **fields: Any) -> list[Fields]:
        return [{"name": self.name, **fields}]

    def commit(self, offset: int) -> Fields:
        topics = self.topics(topic_id=self.id, partitions=[{"committed_offset": offset}])
        return {"group_id": self.name, "topics": topics}

    def offsets(self) -> Fields:
        old = self.topics(partition_indexes=[0])
        new = self.topics(topic_id=self.id, partition_indexes=[0])
        group = {"group_id": self.name}
        return {**group, "topics": old, "groups": [{**group, "topics": new}]}

    def join(self) -> Fields:
        return {
            "group_id": self.name,
            "group_instance_id": "static",
            "session_timeout_ms": 60_000,
            "rebalance_timeout_ms": 60_000,
            "protocol_type": "any",
            "protocols": [{"name": "range"}],
        }

    def heartbeat(self) -> Fields:
        return {
            "group_id": self.name,
            "member_id": "member",
            "rebalance_timeout_ms": 60_000,
            "subscribed_topic_names": [self.name],
            "topic_partitions": [],
        }

    @functools.cached_property
    def member(self) -> Fields:
        joined = self.node.call("JoinGroup", **self.join())
        return {"group_id": self.name, "member_id": joined.member_id}

    def with_new_member(self, fields: Fields) -> Fields:
        wait_for(
            "an assignment",
            lambda: self.node.call("ConsumerGroupHeartbeat", **self.heartbeat()).assignment,
            lambda assignment: assignment and assignment.topic_partitions,
        )
        return fields

    @functools.cached_property
    def producer(self) -> Transactor:
        """Its transactional id has the topic's name too."""
        return Transactor(self.partition.topic.cluster, self.name)

    def in_transaction(self, request: Callable[[Transactor], Fields]) -> Fields:
        self.producer.write(self.partition, "b")
        assert self.producer.add_offsets(self.name) == Error.NONE
        return request(self.producer)

    def settings(self, resource: Resource, **fields: Any) -> Fields:
        name = self.name if resource == Resource.TOPIC else ""
        return {"resources": [{"resource_type": resource, "resource_name": name, **fields}]}

    def change(self, resource: Resource) -> Fields:
        setting = "retention.ms" if resource == Resource.TOPIC else "log.retention.ms"
        value = str(10**10 + int(self.name.removeprefix("orders")))
        return self.settings(resource, configs=[{"name": setting, "value": value}])

    def state(self) -> list[object]:
        """All that a request of the table could change."""
        topics = [{"name": self.name}, {"name": self.new_name}]
        ends = [self.topics(partitions=[{"timestamp": which}]) for which in (-1, -2)]
        with self.node.connect() as admin:
            return [
                admin.call("Metadata", topics=topics, allow_auto_topic_creation=False),
                *(admin.call("ListOffsets", replica_id=-1, topics=end) for end in ends),
                admin.call("OffsetFetch", **self.offsets(), require_stable=True),
                admin.call("DescribeTransactions", transactional_ids=[self.name]),
                admin.call("DescribeGroups", groups=[self.name]),
                admin.call("ConsumerGroupDescribe", group_ids=[self.name]),
                describe_config(self.node, self.name).get("retention.ms"),
                describe_config(self.node, "", Resource.BROKER),
                acls_on(self.node, principal_filter="User:other"),
                quotas_on(self.node),
                users_on(self.node),
            ]


Need = tuple[Op, Kind]


@dataclass(frozen=True)
class Rule:
    api: str
    needs: list[Need]  # In the order in which they are checked.
    request: Callable[[Scene], Fields | bytes] = lambda _: {}
    instead: Need | None = None  # Is enough by itself.
    changes: bool = False
    is_audited: bool = False
    outcome: Error = Error.NONE  # Once it is allowed.
    first_version: int = 0


def of_topic(*operations: Op) -> list[Need]:
    return [(operation, Kind.TOPIC) for operation in operations]


def of_group(operation: Op) -> list[Need]:
    return [(operation, Kind.GROUP)]


def of_transaction(operation: Op) -> list[Need]:
    return [(operation, Kind.TRANSACTIONAL_ID)]


def of_cluster(operation: Op) -> list[Need]:
    return [(operation, Kind.CLUSTER)]


def admin_rule(api: str, needs: list[Need], request: Callable[[Scene], Any], **more: Any) -> Rule:
    """With an `outcome` the controller finds nothing to do, which shows that it was asked."""
    return Rule(api, needs, request, is_audited=True, changes="outcome" not in more, **more)


def waiting(**fields: Any) -> Fields:
    return {"timeout_ms": TIMEOUT_MS, **fields}


ALTER_CLUSTER, DESCRIBE_CLUSTER = of_cluster(Op.ALTER), of_cluster(Op.DESCRIBE)

RULES = [
    # Open to all.
    Rule(
        "ApiVersions", [], lambda _: {"client_software_name": "a", "client_software_version": "1"}
    ),
    Rule("DescribeCluster", []),
    Rule("ListGroups", []),
    Rule("ListTransactions", []),
    Rule("SaslHandshake", [], lambda _: {"mechanism": "PLAIN"}, outcome=Error.ILLEGAL_SASL_STATE),
    Rule("SaslAuthenticate", [], outcome=Error.ILLEGAL_SASL_STATE),
    # Topics.
    Rule(
        "Produce",
        of_topic(Op.WRITE),
        lambda s: s.partition.produce_request(batch_of("b")),
        changes=True,
    ),
    Rule("Fetch", of_topic(Op.READ), lambda s: s.partition.fetch_request(0)),
    Rule(
        "ListOffsets",
        of_topic(Op.DESCRIBE),
        lambda s: {"replica_id": -1, "topics": s.topics(partitions=[{"timestamp": -1}])},
    ),
    Rule("Metadata", of_topic(Op.DESCRIBE), lambda s: {"topics": s.topics()}),
    Rule("DescribeTopicPartitions", of_topic(Op.DESCRIBE), lambda s: {"topics": s.topics()}),
    Rule(
        "DescribeProducers",
        of_topic(Op.READ),
        lambda s: {"topics": s.topics(partition_indexes=[0])},
    ),
    Rule(
        "OffsetForLeaderEpoch",
        of_topic(Op.DESCRIBE),
        lambda s: {"topics": [{"topic": s.name, "partitions": [{}]}]},
        instead=(Op.CLUSTER_ACTION, Kind.CLUSTER),
    ),
    Rule(
        "InitProducerId",
        of_cluster(Op.IDEMPOTENT_WRITE),
        lambda _: {"transactional_id": None},
        instead=(Op.WRITE, Kind.TOPIC),
    ),
    admin_rule(
        "CreateTopics",
        of_topic(Op.CREATE),
        lambda s: waiting(
            topics=[{"name": s.new_name, "num_partitions": 1, "replication_factor": 1}]
        ),
        instead=(Op.CREATE, Kind.CLUSTER),
    ),
    admin_rule(
        "DeleteTopics",
        of_topic(Op.DELETE),
        lambda s: waiting(topic_names=[s.name], topics=[{"name": None, "topic_id": s.id}]),
        instead=(Op.DELETE, Kind.CLUSTER),
    ),
    admin_rule(
        "CreatePartitions",
        of_topic(Op.ALTER),
        lambda s: waiting(topics=s.topics(count=2, assignments=None)),
    ),
    admin_rule(
        "DeleteRecords",
        of_topic(Op.DELETE),
        lambda s: waiting(topics=s.topics(partitions=[{"offset": 1}])),
    ),
    # Settings.
    Rule("DescribeConfigs", of_topic(Op.DESCRIBE_CONFIGS), lambda s: s.settings(Resource.TOPIC)),
    Rule("DescribeConfigs", of_cluster(Op.DESCRIBE_CONFIGS), lambda s: s.settings(Resource.BROKER)),
    Rule("ListConfigResources", of_cluster(Op.DESCRIBE_CONFIGS)),
    admin_rule("AlterConfigs", of_topic(Op.ALTER_CONFIGS), lambda s: s.change(Resource.TOPIC)),
    admin_rule("AlterConfigs", of_cluster(Op.ALTER_CONFIGS), lambda s: s.change(Resource.BROKER)),
    admin_rule(
        "IncrementalAlterConfigs", of_topic(Op.ALTER_CONFIGS), lambda s: s.change(Resource.TOPIC)
    ),
    admin_rule(
        "IncrementalAlterConfigs", of_cluster(Op.ALTER_CONFIGS), lambda s: s.change(Resource.BROKER)
    ),
    # Groups.
    Rule(
        "FindCoordinator",
        of_group(Op.DESCRIBE),
        lambda s: {"key": s.name, "coordinator_keys": [s.name]},
    ),
    Rule("JoinGroup", of_group(Op.READ), Scene.join, changes=True),
    Rule(
        "SyncGroup",
        of_group(Op.READ),
        lambda s: {
            **s.member,
            "generation_id": 1,
            "protocol_type": "any",
            "protocol_name": "range",
        },
        changes=True,
    ),
    Rule("Heartbeat", of_group(Op.READ), lambda s: {**s.member, "generation_id": 1}),
    Rule(
        "LeaveGroup",
        of_group(Op.READ),
        lambda s: {**s.member, "members": [{"member_id": s.member["member_id"]}]},
        changes=True,
    ),
    Rule("DescribeGroups", of_group(Op.DESCRIBE), lambda s: {"groups": [s.name]}),
    Rule(
        "ConsumerGroupHeartbeat",
        of_group(Op.READ) + of_topic(Op.DESCRIBE),
        Scene.heartbeat,
        changes=True,
    ),
    Rule(
        "ConsumerGroupDescribe",
        of_group(Op.DESCRIBE) + of_topic(Op.DESCRIBE),
        lambda s: s.with_new_member({"group_ids": [s.name]}),
    ),
    Rule(
        "OffsetCommit", of_group(Op.READ) + of_topic(Op.READ), lambda s: s.commit(1), changes=True
    ),
    Rule("OffsetFetch", of_group(Op.DESCRIBE) + of_topic(Op.DESCRIBE), Scene.offsets),
    admin_rule(
        "OffsetDelete",
        of_group(Op.DELETE) + of_topic(Op.READ),
        lambda s: {"group_id": s.name, "topics": s.topics(partitions=[{}])},
    ),
    admin_rule("DeleteGroups", of_group(Op.DELETE), lambda s: {"groups_names": [s.name]}),
    # Transactions.
    Rule(
        "FindCoordinator",
        of_transaction(Op.DESCRIBE),
        lambda s: {"key_type": TRANSACTION, "key": s.name, "coordinator_keys": [s.name]},
        first_version=1,
    ),
    Rule("InitProducerId", of_transaction(Op.WRITE), lambda s: init_request(s.name), changes=True),
    Rule(
        "AddPartitionsToTxn",
        of_transaction(Op.WRITE) + of_topic(Op.WRITE),
        lambda s: s.producer.add_request(s.partition),
        changes=True,
    ),
    Rule(
        "Produce",
        of_transaction(Op.WRITE) + of_topic(Op.WRITE),
        lambda s: s.in_transaction(lambda p: p.produce_request(s.partition, "c")),
        changes=True,
    ),
    Rule(
        "AddOffsetsToTxn",
        of_transaction(Op.WRITE) + of_group(Op.READ),
        lambda s: {**s.producer.identity(), "group_id": s.name},
        changes=True,
    ),
    Rule(
        "TxnOffsetCommit",
        of_transaction(Op.WRITE) + of_group(Op.READ) + of_topic(Op.READ),
        lambda s: s.in_transaction(lambda p: p.identity() | s.commit(1)),
        changes=True,
    ),
    Rule(
        "EndTxn",
        of_transaction(Op.WRITE),
        lambda s: s.in_transaction(Transactor.identity),
        changes=True,
    ),
    Rule(
        "DescribeTransactions",
        of_transaction(Op.DESCRIBE),
        lambda s: {"transactional_ids": [s.producer.name]},
    ),
    admin_rule(
        "WriteTxnMarkers",
        ALTER_CLUSTER,
        lambda s: s.in_transaction(lambda p: abort_request(s.partition, p.id, p.epoch)),
        instead=(Op.CLUSTER_ACTION, Kind.CLUSTER),
    ),
    # The cluster. Before version 3, DescribeLogDirs has no place for an error.
    Rule("DescribeLogDirs", DESCRIBE_CLUSTER, first_version=3),
    Rule(
        "DescribeQuorum",
        DESCRIBE_CLUSTER,
        lambda _: {"topics": [{"topic_name": "__cluster_metadata", "partitions": [{}]}]},
    ),
    Rule("ListPartitionReassignments", DESCRIBE_CLUSTER),
    admin_rule(
        "AlterPartitionReassignments",
        ALTER_CLUSTER,
        lambda s: {"topics": s.topics(partitions=[{"replicas": [NO_BROKER]}])},
        outcome=Error.INVALID_REPLICA_ASSIGNMENT,
    ),
    admin_rule(
        "ElectLeaders",
        ALTER_CLUSTER,
        lambda s: {"topic_partitions": [{"topic": s.name, "partitions": [0]}]},
        outcome=Error.ELECTION_NOT_NEEDED,
    ),
    admin_rule(
        "UnregisterBroker",
        ALTER_CLUSTER,
        lambda _: {"broker_id": NO_BROKER},
        outcome=Error.BROKER_ID_NOT_REGISTERED,
    ),
    # ACLs, users and quotas.
    Rule("DescribeAcls", DESCRIBE_CLUSTER, lambda _: EVERY_ACL),
    admin_rule(
        "CreateAcls", ALTER_CLUSTER, lambda s: {"creations": [s.other_acl.denied()._asdict()]}
    ),
    admin_rule(
        "DeleteAcls",
        ALTER_CLUSTER,
        lambda _: {
            "filters": [EVERY_ACL | {"principal_filter": "User:other", "permission_type": ALLOW}]
        },
    ),
    Rule("DescribeUserScramCredentials", DESCRIBE_CLUSTER),
    admin_rule(
        "AlterUserScramCredentials", ALTER_CLUSTER, lambda s: {"upsertions": [scram_user(s.name)]}
    ),
    Rule("DescribeClientQuotas", of_cluster(Op.DESCRIBE_CONFIGS)),
    admin_rule(
        "AlterClientQuotas",
        of_cluster(Op.ALTER_CONFIGS),
        lambda s: {"entries": [quota_change({"user": s.name}, producer_byte_rate=1)]},
    ),
    # Paceline's own, which Kafka's definitions cannot encode.
    Rule("InspectBroker", DESCRIBE_CLUSTER, lambda _: INSPECT_ALL),
    Rule("DigestLog", of_topic(Op.READ), lambda s: s.id + struct.pack(">iqq", 0, 0, 1)),
    admin_rule(
        "SetDrained",
        ALTER_CLUSTER,
        lambda _: struct.pack(">i?", NO_BROKER, True),
        outcome=Error.BROKER_ID_NOT_REGISTERED,
    ),
    admin_rule(
        "StartOperation",
        ALTER_CLUSTER,
        lambda _: struct.pack(">bbiqiqiiBB", 1, 0, NO_BROKER, 0, 1, 0, 0, 0, 0, 1),
        outcome=Error.BROKER_ID_NOT_REGISTERED,
    ),
    admin_rule(
        "CancelOperation",
        ALTER_CLUSTER,
        lambda _: struct.pack(">q", 0),
        outcome=Error.NO_REASSIGNMENT_IN_PROGRESS,
    ),
    admin_rule(
        "ForceElection",
        ALTER_CLUSTER,
        lambda s: s.id + struct.pack(">iii", 0, 0, NO_BROKER),
        outcome=Error.ELECTION_NOT_NEEDED,
    ),
]


def cases() -> Iterator[Any]:
    for rule in RULES:
        served = SERVED.get(rule.api, [0])
        for version in sorted({max(served[0], rule.first_version), served[-1]}):
            needs = "+".join(kind.name.lower() for _, kind in rule.needs) or "open"
            yield pytest.param(rule, version, rule.needs, id=f"{rule.api}-{version}-{needs}")
            if rule.instead:
                yield pytest.param(
                    rule, version, [rule.instead], id=f"{rule.api}-{version}-instead"
                )


@pytest.fixture(scope="module")
def secured() -> Iterator[Cluster]:
    with Sandbox() as sandbox:
        cluster = secured_cluster(sandbox).start()
        Transactor(cluster)  # The first one makes the coordinator start.
        yield cluster


def errors_for_alice(scene: Scene, api: str, version: int, request: Fields | bytes) -> set[Error]:
    if isinstance(request, dict):
        return errors_in(call_as(ALICE, scene.node, api, version, **request))
    reply = own_request(ALICE, scene.node, api, version, request + NO_TAGS)
    _, error = struct.unpack(">Bh", reply.read(3))
    return {Error(error)} - {Error.NONE}


def test_every_advertised_request_has_a_rule(secured: Cluster) -> None:
    reply = secured.call(
        "ApiVersions", client_software_name="paceline", client_software_version="1"
    )

    ruled = {OWN_KEYS.get(r.api) or definition_of(f"{r.api}Request").api_key for r in RULES}
    assert {api.api_key for api in reply.api_keys} == ruled


@pytest.mark.parametrize(("rule", "version", "enough"), list(cases()))
def test_a_request_needs_its_acls_and_no_others(
    secured: Cluster, rule: Rule, version: int, enough: list[Need]
) -> None:
    scene = Scene(secured)
    request = rule.request(scene)
    name = scene.new_name if rule.api == "CreateTopics" else scene.name

    def acl_for(need: Need) -> Acl:
        return Acl(*need) if need[1] == Kind.CLUSTER else Acl(*need, name)

    def errors_with(*acls: Acl) -> set[Error]:
        set_acls(secured, scene.other_acl, *acls)
        return errors_for_alice(scene, rule.api, version, request)

    def times_audited() -> int:
        return secured[1].process.log().count(f"'User:alice' from 127.0.0.1 asks for {rule.api}:")

    set_acls(secured, scene.other_acl)
    before, audited_before = scene.state(), times_audited()
    everything = [
        Acl(Op.ALL, kind) if kind == Kind.CLUSTER else Acl(Op.ALL, kind, "*") for kind in Kind
    ]
    if rule.instead:
        other_way = acl_for(rule.instead).denied()
        everything.append(
            other_way._replace(resource_name="*") if rule.instead[1] == Kind.TOPIC else other_way
        )

    if rule.needs:
        assert errors_with() == {DENIALS[rule.needs[0][1]]}
    for need in rule.needs:
        assert errors_with(*everything, acl_for(need).denied()) == {DENIALS[need[1]]}
    assert (scene.state(), times_audited()) == (before, audited_before)

    assert errors_with(*map(acl_for, enough)) == {rule.outcome} - {Error.NONE}
    assert times_audited() == audited_before + rule.is_audited
    if rule.changes:
        wait_for("the request to take effect", scene.state, lambda state: state != before)


def test_the_oldest_describe_log_dirs_is_denied_by_showing_nothing(secured: Cluster) -> None:
    oldest = SERVED["DescribeLogDirs"][0]
    set_acls(secured)
    assert call_as(ALICE, secured[1], "DescribeLogDirs", oldest).results == []

    set_acls(secured, Acl(Op.DESCRIBE, Kind.CLUSTER))
    assert only(call_as(ALICE, secured[1], "DescribeLogDirs", oldest).results).log_dir


def test_only_a_super_user_may_inspect_the_users_keys(secured: Cluster) -> None:
    scene, with_secrets = Scene(secured), struct.pack(">q?B???", 0, False, 1, False, False, True)
    set_acls(secured, Acl(Op.ALL, Kind.CLUSTER))

    assert errors_for_alice(scene, "InspectBroker", 0, with_secrets) == {DENIALS[Kind.CLUSTER]}
