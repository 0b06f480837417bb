"""Topic settings: where a value comes from, what is refused, and that a change takes effect."""

import pytest
from harness import admin
from harness.admin import Operation, Resource, Source, only
from harness.batches import batch_of, batches_in, now_ms
from harness.cluster import ONE_NODE, Cluster
from harness.errors import Error
from harness.sandbox import Sandbox
from harness.topic import create_partition

WHOLE_CLUSTER = ""


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("no.such.setting", "1"),
        ("retention.ms", "soon"),
        ("retention.ms", "-2"),
        ("min.insync.replicas", "0"),
        ("min.insync.replicas", "4294967298"),
        ("segment.bytes", "1000"),
        ("unclean.leader.election.enable", "maybe"),
        ("compression.type", "rar"),
        ("cleanup.policy", "shred"),
    ],
)
def test_one_bad_value_refuses_the_whole_change(
    shared_node: Cluster, setting: str, value: str
) -> None:
    name = create_partition(shared_node, 1).topic.name
    before = admin.describe_config(shared_node[1], name)

    refused = admin.try_alter(shared_node, name, {"retention.bytes": 5_000_000, setting: value})

    assert refused.error_code == Error.INVALID_CONFIG
    assert setting in refused.error_message
    assert admin.describe_config(shared_node[1], name) == before


def test_a_topic_that_does_not_exist_has_no_settings(shared_node: Cluster) -> None:
    asked = {"resource_type": Resource.TOPIC, "resource_name": "absent", "configuration_keys": None}

    described = only(shared_node.call("DescribeConfigs", resources=[asked]).results)
    altered = admin.try_alter(shared_node, "absent", {"retention.ms": 1})

    assert described.error_code == altered.error_code == Error.UNKNOWN_TOPIC_OR_PARTITION


def test_the_topic_overrides_the_cluster_which_overrides_the_file(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, ONE_NODE, {"log.retention.bytes": 1_000_001}).start()
    orders = create_partition(cluster, 1).topic
    orders.await_setting("retention.bytes", "1000001", Source.PROPERTIES_FILE)

    admin.try_alter(
        cluster, WHOLE_CLUSTER, {"log.retention.bytes": 1_000_002}, resource=Resource.BROKER
    )
    orders.await_setting("retention.bytes", "1000002", Source.CLUSTER)
    orders.configure({"retention.bytes": 1_000_003})

    cluster.terminate(1)
    cluster.start()
    orders.await_setting("retention.bytes", "1000003", Source.TOPIC)
    admin.try_alter(cluster, orders.name, {"retention.bytes": ""}, operation=Operation.DELETE)
    orders.await_setting("retention.bytes", "1000002", Source.CLUSTER)


def test_a_cluster_wide_min_isr_applies_to_existing_topics(cluster: Cluster) -> None:
    orders = create_partition(cluster, 1, 2, 3)
    cluster.kill(3)
    orders.write("accepted")

    admin.try_alter(cluster, WHOLE_CLUSTER, {"min.insync.replicas": 3}, resource=Resource.BROKER)

    orders.topic.await_setting("min.insync.replicas", "3", Source.CLUSTER)
    orders.await_state(leader=1, isr={1, 2})
    assert orders.produce(batch_of("refused")).error_code == Error.NOT_ENOUGH_REPLICAS


def test_a_raised_size_limit_lets_a_large_batch_reach_every_replica(
    shared_cluster: Cluster,
) -> None:
    orders, large = create_partition(shared_cluster, 1, 2, 3), "x" * 5_000_000
    assert orders.produce(batch_of(large)).error_code == Error.MESSAGE_TOO_LARGE

    orders.topic.configure({"max.message.bytes": 6_000_000})

    orders.await_state(leader=1)
    orders.write(large)
    orders.topic.await_identical_replicas()
    assert [len(value) for value in orders.read()] == [len(large)]


def test_log_append_time_replaces_the_producers_timestamp(shared_node: Cluster) -> None:
    orders = create_partition(shared_node, 1, config={"message.timestamp.type": "LogAppendTime"})

    before = now_ms()
    outcome = orders.produce(batch_of("a", timestamps=[1234]))

    (stored,) = batches_in(orders.fetch(0).records)
    assert before <= stored.max_timestamp == outcome.log_append_time_ms <= now_ms()


def test_writes_are_acknowledged_when_each_must_be_flushed(shared_cluster: Cluster) -> None:
    orders = create_partition(shared_cluster, 1, 2, 3, config={"flush.messages": 1})
    values = [str(number) for number in range(20)]

    for value in values:
        orders.write(value)

    assert orders.read() == values
