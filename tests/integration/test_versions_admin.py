"""Every version of the administrative requests."""

import pytest
from harness import admin
from harness.admin import Election, Operation, Resource, Source, only
from harness.apis import SERVED
from harness.cluster import Cluster
from harness.errors import Error
from harness.topic import await_topic, create_partition, create_topic, fresh_name
from harness.waiting import wait_for

LONG_TYPE = 5


@pytest.mark.parametrize("version", SERVED["CreateTopics"])
def test_create_topics(shared_node: Cluster, version: int) -> None:
    name, config = fresh_name(), {"retention.ms": 7_200_000}
    rehearsed = admin.try_create(shared_node, name, validate_only=True, version=version)

    created = admin.try_create(
        shared_node, name, partitions=3, replication_factor=1, config=config, version=version
    )

    assert (rehearsed.error_code, created.error_code, created.name) == (
        Error.NONE,
        Error.NONE,
        name,
    )
    topic = await_topic(shared_node, name)
    assert [state.replicas for state in topic.states()] == [(1,)] * 3
    topic.await_setting("retention.ms", "7200000", Source.TOPIC)
    if version >= 5:
        assert (created.num_partitions, created.replication_factor) == (3, 1)
        entry = only([entry for entry in created.configs if entry.name == "retention.ms"])
        assert (entry.value, entry.config_source) == ("7200000", Source.TOPIC)
        assert (entry.read_only, entry.is_sensitive) == (False, False)
    if version >= 7:
        assert created.topic_id == topic.id
    again = admin.try_create(shared_node, name, assignment=[[1]], version=version)
    assert again.error_code == Error.TOPIC_ALREADY_EXISTS
    assert name in again.error_message


@pytest.mark.parametrize("version", SERVED["DeleteTopics"])
def test_delete_topics(shared_node: Cluster, version: int) -> None:
    orders = create_partition(shared_node, 1).topic

    deleted = admin.try_delete(shared_node, orders.name, version)

    assert (deleted.name, deleted.error_code) == (orders.name, Error.NONE)
    if version >= 6:
        assert deleted.topic_id == orders.id
    wait_for("the topic to go", lambda: orders.name not in admin.topic_names(shared_node[1]))
    again = admin.try_delete(shared_node, orders.name, version)
    assert again.error_code == Error.UNKNOWN_TOPIC_OR_PARTITION


def test_delete_topics_by_id(shared_node: Cluster) -> None:
    orders = create_partition(shared_node, 1).topic
    request = {"topics": [{"topic_id": orders.id}], "timeout_ms": admin.TIMEOUT_MS}

    deleted, again = (only(shared_node.call("DeleteTopics", **request).responses) for _ in range(2))

    assert (deleted.name, deleted.topic_id, deleted.error_code) == (
        orders.name,
        orders.id,
        Error.NONE,
    )
    assert again.error_code == Error.UNKNOWN_TOPIC_ID


@pytest.mark.parametrize("version", SERVED["CreatePartitions"])
def test_create_partitions(shared_node: Cluster, version: int) -> None:
    orders = create_partition(shared_node, 1).topic
    rehearsed = admin.try_grow(shared_node, orders.name, 9, validate_only=True, version=version)

    grown = admin.try_grow(shared_node, orders.name, 3, assignment=[[1], [1]], version=version)

    assert (rehearsed.error_code, grown.error_code, grown.name) == (
        Error.NONE,
        Error.NONE,
        orders.name,
    )
    orders.await_states("3 partitions", lambda states: len(states) == 3)
    shrunk = admin.try_grow(shared_node, orders.name, 2, version=version)
    assert shrunk.error_code == Error.INVALID_PARTITIONS
    assert "3" in shrunk.error_message


@pytest.mark.parametrize("version", SERVED["DescribeConfigs"])
def test_describe_configs(shared_node: Cluster, version: int) -> None:
    name = create_partition(shared_node, 1, config={"retention.bytes": 5_000_000}).topic.name
    keys = ["retention.bytes", "max.message.bytes"]
    resources = [
        {"resource_type": Resource.TOPIC, "resource_name": name, "configuration_keys": keys},
        {"resource_type": Resource.BROKER, "resource_name": "1", "configuration_keys": ["node.id"]},
    ]

    reply = shared_node.call("DescribeConfigs", version, resources=resources, include_synonyms=True)

    topic, broker = sorted(reply.results, key=lambda result: result.resource_type)
    assert (topic.error_code, topic.resource_type, topic.resource_name) == (0, Resource.TOPIC, name)
    inherited, own = sorted(topic.configs, key=lambda entry: entry.name)
    assert (inherited.value, inherited.config_source) == ("1048588", Source.DEFAULT)
    assert (own.name, own.value, own.config_source) == ("retention.bytes", "5000000", Source.TOPIC)
    assert vars(own.synonyms[0]) == {"name": own.name, "value": own.value, "source": Source.TOPIC}
    node_id = only(broker.configs)
    assert (node_id.value, node_id.config_source) == ("1", Source.PROPERTIES_FILE)
    assert (node_id.read_only, node_id.is_sensitive) == (True, False)
    if version >= 3:
        assert (own.config_type, own.documentation) == (LONG_TYPE, None)
        reply = shared_node.call(
            "DescribeConfigs", version, resources=resources[:1], include_documentation=True
        )
        assert all(e.documentation and not e.synonyms for e in only(reply.results).configs)


@pytest.mark.parametrize("version", SERVED["AlterConfigs"])
def test_alter_configs_replaces_all_of_a_topics_settings(
    shared_node: Cluster, version: int
) -> None:
    orders = create_partition(shared_node, 1, config={"retention.bytes": 5_000_000}).topic
    resource = {
        "resource_type": Resource.TOPIC,
        "resource_name": orders.name,
        "configs": [{"name": "retention.ms", "value": "7200000"}],
    }

    altered = only(shared_node.call("AlterConfigs", version, resources=[resource]).responses)

    assert (altered.error_code, altered.resource_type) == (Error.NONE, Resource.TOPIC)
    assert altered.resource_name == orders.name
    orders.await_setting("retention.ms", "7200000", Source.TOPIC)
    orders.await_setting("retention.bytes", "-1", Source.DEFAULT)


@pytest.mark.parametrize("version", SERVED["IncrementalAlterConfigs"])
def test_incremental_alter_configs_keeps_the_other_settings(
    shared_node: Cluster, version: int
) -> None:
    config = {"retention.bytes": 5_000_000, "segment.ms": 60_000}
    orders = create_partition(shared_node, 1, config=config).topic

    outcomes = [
        admin.try_alter(
            shared_node, orders.name, {"segment.ms": 1}, validate_only=True, version=version
        ),
        admin.try_alter(
            shared_node,
            orders.name,
            {"retention.bytes": ""},
            operation=Operation.DELETE,
            version=version,
        ),
        admin.try_alter(shared_node, orders.name, {"retention.ms": 7_200_000}, version=version),
    ]

    assert [(o.error_code, o.resource_name) for o in outcomes] == [(Error.NONE, orders.name)] * 3
    orders.await_setting("retention.ms", "7200000", Source.TOPIC)
    orders.await_setting("retention.bytes", "-1", Source.DEFAULT)
    orders.await_setting("segment.ms", "60000", Source.TOPIC)


@pytest.mark.parametrize("version", SERVED["ElectLeaders"])
def test_elect_leaders(shared_node: Cluster, version: int) -> None:
    name = create_topic(shared_node, partitions=3, replication_factor=1).name

    needless, unknown = (
        admin.try_elect(shared_node, name, Election.PREFERRED, index, version) for index in (2, 3)
    )

    assert (needless.partition_id, needless.error_code) == (2, Error.ELECTION_NOT_NEEDED)
    assert (unknown.partition_id, unknown.error_code) == (3, Error.UNKNOWN_TOPIC_OR_PARTITION)
