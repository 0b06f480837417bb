"""Clusters that enforce ACLs, and their ACLs and quotas as an administrator sets them."""

from enum import IntEnum
from typing import Any, NamedTuple

from .admin import only
from .callers import AUTHORIZER, Caller, jaas
from .cluster import ONE_NODE, Cluster, Layout
from .connection import Login
from .errors import Error
from .node import Node, Settings
from .sandbox import Sandbox
from .waiting import wait_for_value
from .wire import ERROR_FIELDS, Struct

ADMIN, ALICE, BOB = ((name, f"{name}-secret") for name in ("admin", "alice", "bob"))


class Kind(IntEnum):
    TOPIC = 2
    GROUP = 3
    CLUSTER = 4
    TRANSACTIONAL_ID = 5


class Op(IntEnum):
    ALL = 2
    READ = 3
    WRITE = 4
    CREATE = 5
    DELETE = 6
    ALTER = 7
    DESCRIBE = 8
    CLUSTER_ACTION = 9
    DESCRIBE_CONFIGS = 10
    ALTER_CONFIGS = 11
    IDEMPOTENT_WRITE = 12


ANY, MATCH, LITERAL, PREFIXED = 1, 2, 3, 4
DENY, ALLOW = 2, 3

EVERY_ACL = {
    "resource_type_filter": ANY,
    "resource_name_filter": None,
    "pattern_type_filter": ANY,
    "principal_filter": None,
    "host_filter": None,
    "operation": ANY,
    "permission_type": ANY,
}


class Acl(NamedTuple):
    """Its fields are named as in CreateAcls."""

    operation: int
    resource_type: int
    resource_name: str = "kafka-cluster"
    resource_pattern_type: int = LITERAL
    principal: str = "User:alice"
    host: str = "*"
    permission_type: int = ALLOW

    def denied(self) -> "Acl":
        return self._replace(permission_type=DENY)


def secured_cluster(
    sandbox: Sandbox, layout: Layout = ONE_NODE, settings: Settings | None = None, shards: int = 2
) -> Cluster:
    """Not yet started. The harness calls it as the super user `admin`."""
    users = {f"user_{name}": password for name, password in (ADMIN, ALICE, BOB)}
    login = jaas(username=ADMIN[0], password=ADMIN[1], **users)
    security: Settings = {
        **AUTHORIZER,
        "listener.security.protocol.map": "PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:SASL_PLAINTEXT",
        "inter.broker.listener.name": "PLAINTEXT",
        "listener.name.plaintext.plain.sasl.jaas.config": login,
        "listener.name.controller.plain.sasl.jaas.config": login,
        "sasl.enabled.mechanisms": "PLAIN",
        "sasl.mechanism.inter.broker.protocol": "PLAIN",
        "sasl.mechanism.controller.protocol": "PLAIN",
        "super.users": "User:admin",
        "group.initial.rebalance.delay.ms": 0,
        "offsets.topic.num.partitions": 1,
        "transaction.state.log.num.partitions": 1,
    }
    cluster = Cluster(sandbox, layout, {**security, **(settings or {})}, shards)
    for node in cluster.nodes.values():
        node.login = ADMIN
    return cluster


def caller_for(node: Node, login: Login) -> Caller:
    return Caller(node.port, mechanism="PLAIN", user=login[0], password=login[1])


def call_as(
    login: Login, node: Node, api: str, version: int | None = None, /, **fields: Any
) -> Struct:
    with node.connect(login) as connection:
        return connection.call(api, version, **fields)


def errors_in(reply: object) -> set[Error]:
    """At any depth."""
    if isinstance(reply, list):
        return {error for item in reply for error in errors_in(item)}
    if not isinstance(reply, Struct):
        return set()
    own: set[Error] = {getattr(reply, name, Error.NONE) for name in ERROR_FIELDS}
    return (own - {Error.NONE}) | errors_in(list(vars(reply).values()))


def acls_on(node: Node, **narrower: Any) -> set[Acl]:
    reply = node.call("DescribeAcls", **EVERY_ACL | narrower)
    assert reply.error_code == Error.NONE, reply
    return {
        Acl(
            a.operation,
            r.resource_type,
            r.resource_name,
            r.pattern_type,
            a.principal,
            a.host,
            a.permission_type,
        )
        for r in reply.resources
        for a in r.acls
    }


def set_acls(cluster: Cluster, *acls: Acl) -> None:
    """Replaces all of them."""
    assert not errors_in(cluster.call("DeleteAcls", filters=[EVERY_ACL]))
    if acls:
        assert not errors_in(cluster.call("CreateAcls", creations=[a._asdict() for a in acls]))
    brokers = cluster.running_brokers
    wait_for_value("the ACLs", lambda: [*map(acls_on, brokers)], [set(acls)] * len(brokers))


Entity = dict[str, str | None]  # By "user" and "client-id". None is the default of its type.


def quota_change(entity: Entity, **rates: float | None) -> dict[str, Any]:
    return {
        "entity": [{"entity_type": kind, "entity_name": name} for kind, name in entity.items()],
        "ops": [
            {"key": k, "value": rate or 0, "remove": rate is None} for k, rate in rates.items()
        ],
    }


def set_quota(cluster: Cluster, entity: Entity, **rates: float | None) -> None:
    reply = cluster.call("AlterClientQuotas", entries=[quota_change(entity, **rates)])
    assert only(reply.entries).error_code == Error.NONE, reply


def quotas_on(node: Node) -> dict[frozenset[tuple[str, str | None]], dict[str, float]]:
    return {
        frozenset((part.entity_type, part.entity_name) for part in entry.entity): {
            value.key: value.value for value in entry.values
        }
        for entry in node.call("DescribeClientQuotas").entries
    }


def scram_user(name: str) -> dict[str, Any]:
    """For AlterUserScramCredentials. No password is known to fit."""
    return {
        "name": name,
        "mechanism": 1,
        "iterations": 4096,
        "salt": b"grains of salt",
        "salted_password": b"salted-secret".ljust(32, b"!"),
    }


def users_on(node: Node) -> set[str]:
    return {each.user for each in node.call("DescribeUserScramCredentials", users=None).results}
