"""Administrative requests about one resource, each returning that resource's part of the reply."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any

from .cluster import Cluster
from .node import Node
from .wire import Struct

Config = Mapping[str, str | int]
Assignment = Sequence[Sequence[int]]

TIMEOUT_MS = 25_000


class Resource(IntEnum):
    TOPIC = 2
    BROKER = 4


class Source(IntEnum):
    TOPIC = 1
    CLUSTER = 3
    PROPERTIES_FILE = 4
    DEFAULT = 5


class Operation(IntEnum):
    SET = 0
    DELETE = 1


class Election(IntEnum):
    PREFERRED = 0
    UNCLEAN = 1


def only(items: Sequence[Struct]) -> Struct:
    assert len(items) == 1, f"expected one entry, got {items}"
    return items[0]


def try_create(
    cluster: Cluster,
    name: str,
    *,
    partitions: int = -1,
    replication_factor: int = -1,
    assignment: Assignment = (),
    config: Config | None = None,
    validate_only: bool = False,
    version: int | None = None,
) -> Struct:
    topic = {
        "name": name,
        "num_partitions": partitions,
        "replication_factor": replication_factor,
        "assignments": [
            {"partition_index": index, "broker_ids": ids} for index, ids in enumerate(assignment)
        ],
        "configs": _entries(config or {}),
    }
    reply = cluster.call(
        "CreateTopics", version, topics=[topic], timeout_ms=TIMEOUT_MS, validate_only=validate_only
    )
    return only(reply.topics)


def try_delete(cluster: Cluster, name: str, version: int | None = None) -> Struct:
    reply = cluster.call(
        "DeleteTopics", version, topics=[{"name": name}], topic_names=[name], timeout_ms=TIMEOUT_MS
    )
    return only(reply.responses)


def try_grow(
    cluster: Cluster,
    name: str,
    count: int,
    *,
    assignment: Assignment = (),
    validate_only: bool = False,
    version: int | None = None,
) -> Struct:
    assignments = [{"broker_ids": ids} for ids in assignment] or None
    reply = cluster.call(
        "CreatePartitions",
        version,
        topics=[{"name": name, "count": count, "assignments": assignments}],
        timeout_ms=TIMEOUT_MS,
        validate_only=validate_only,
    )
    return only(reply.results)


def try_alter(
    cluster: Cluster,
    name: str,
    config: Config,
    *,
    resource: Resource = Resource.TOPIC,
    operation: Operation = Operation.SET,
    validate_only: bool = False,
    version: int | None = None,
) -> Struct:
    changes = [{**entry, "config_operation": operation} for entry in _entries(config)]
    reply = cluster.call(
        "IncrementalAlterConfigs",
        version,
        resources=[{"resource_type": resource, "resource_name": name, "configs": changes}],
        validate_only=validate_only,
    )
    return only(reply.responses)


def try_elect(
    cluster: Cluster, name: str, election: Election, partition: int = 0, version: int | None = None
) -> Struct:
    reply = cluster.call(
        "ElectLeaders",
        version,
        election_type=election,
        topic_partitions=[{"topic": name, "partitions": [partition]}],
        timeout_ms=TIMEOUT_MS,
    )
    topic = only(reply.replica_election_results)
    assert topic.topic == name
    return only(topic.partition_result)


def describe_config(
    broker: Node, name: str, resource: Resource = Resource.TOPIC
) -> dict[str, tuple[str | None, int]]:
    """Every setting's value, and where that comes from."""
    asked = {"resource_type": resource, "resource_name": name, "configuration_keys": None}
    result = only(broker.call("DescribeConfigs", resources=[asked]).results)
    return {entry.name: (entry.value, entry.config_source) for entry in result.configs}


def topic_names(broker: Node) -> set[str]:
    return {topic.name for topic in broker.call("Metadata", topics=None).topics}


def _entries(config: Config) -> list[dict[str, Any]]:
    return [{"name": name, "value": str(value)} for name, value in config.items()]
