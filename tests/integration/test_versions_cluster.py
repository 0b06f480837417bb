"""Every version of the requests that describe the cluster.

Broker 3 is dead, so that replicas, ISR and offline replicas are three different lists.
"""

from collections.abc import Iterator
from typing import Any

import pytest
from harness import wire
from harness.admin import only
from harness.apis import SERVED
from harness.cluster import Cluster
from harness.connection import framed, request_header
from harness.definitions import definition_of
from harness.errors import Error
from harness.ports import HOST
from harness.sandbox import Sandbox
from harness.topic import Topic, create_topic
from harness.wire import Struct

SOFTWARE = {"client_software_name": "paceline-tests", "client_software_version": "1.0"}
NOT_REQUESTED = -(2**31)


@pytest.fixture(scope="module")
def orders() -> Iterator[Topic]:
    with Sandbox() as sandbox:
        cluster = Cluster(sandbox)
        for broker in cluster.layout.brokers:
            cluster[broker].configure({"broker.rack": f"rack-{broker}"})
        cluster.start()
        orders = create_topic(cluster, "orders", assignment=[[3, 2, 1], [1, 2, 3], [2, 1, 3]])
        create_topic(cluster, "payments", assignment=[[1]])
        cluster.kill(3)
        orders.await_isr_without(3)
        yield orders


@pytest.mark.parametrize("version", SERVED["ApiVersions"])
def test_api_versions(shared_node: Cluster, version: int) -> None:
    reply = shared_node.call("ApiVersions", version, **SOFTWARE)

    # librdkafka compresses only for a broker that lists Produce from version 0.
    listed = {**SERVED, "Produce": range(SERVED["Produce"].stop)}
    assert reply.error_code == Error.NONE
    assert {api.api_key: range(api.min_version, api.max_version + 1) for api in reply.api_keys} == {
        definition_of(f"{api}Request").api_key: versions for api, versions in listed.items()
    }


def test_api_versions_from_the_future_is_answered_in_version_0(shared_node: Cluster) -> None:
    with shared_node[1].connect() as connection:
        connection.send_bytes(framed(request_header("ApiVersions", 99, 41) + b"\xff unknown body"))
        correlation_id, body = connection.receive_frame()
        reply = wire.decode("ApiVersionsResponse", 0, body)

        assert (correlation_id, reply.error_code) == (41, Error.UNSUPPORTED_VERSION)
        own_key = definition_of("ApiVersionsRequest").api_key
        own = only([api for api in reply.api_keys if api.api_key == own_key])
        assert range(own.min_version, own.max_version + 1) == SERVED["ApiVersions"]
        assert connection.call("ApiVersions", **SOFTWARE).error_code == Error.NONE


def test_api_versions_refuses_a_malformed_software_name(shared_node: Cluster) -> None:
    reply = shared_node.call("ApiVersions", **{**SOFTWARE, "client_software_name": "no spaces!"})
    assert reply.error_code == Error.INVALID_REQUEST


@pytest.mark.parametrize("version", SERVED["Metadata"])
def test_metadata(orders: Topic, version: int) -> None:
    cluster = orders.cluster

    reply = cluster.call("Metadata", version, topics=[{"name": "orders"}])

    addresses = {broker.node_id: (broker.host, broker.port) for broker in reply.brokers}
    assert addresses == {1: (HOST, cluster[1].port), 2: (HOST, cluster[2].port)}
    topic = only(reply.topics)
    assert (topic.error_code, topic.name) == (Error.NONE, "orders")
    moved, steady, last = sorted(topic.partitions, key=lambda p: p.partition_index)
    assert [(p.partition_index, p.leader_id) for p in (moved, steady, last)] == [
        (0, 2),
        (1, 1),
        (2, 2),
    ]
    assert sorted(moved.isr_nodes) == [1, 2]
    if version >= 1:
        assert (moved.error_code, moved.replica_nodes) == (Error.NONE, [3, 2, 1])
        assert {broker.rack for broker in reply.brokers} == {"rack-1", "rack-2"}
        assert reply.controller_id in (1, 2)
        assert not topic.is_internal
    if version >= 2:
        assert reply.cluster_id == cluster.call("DescribeCluster").cluster_id
    if version >= 3:
        assert reply.throttle_time_ms == 0
    if version >= 5:
        assert moved.offline_replicas == [3]
    if version >= 7:
        assert (moved.leader_epoch, steady.leader_epoch) == (1, 0)
    if version >= 8:
        assert topic.topic_authorized_operations == NOT_REQUESTED
    if version >= 10:
        assert topic.topic_id == orders.id
    if version >= 13:
        assert reply.error_code == Error.NONE


@pytest.mark.parametrize("version", SERVED["Metadata"])
def test_metadata_selects_topics(orders: Topic, version: int) -> None:
    def listed(topics: object) -> dict[str, int]:
        reply = orders.cluster.call(
            "Metadata", version, topics=topics, allow_auto_topic_creation=False
        )
        return {topic.name: topic.error_code for topic in reply.topics}

    everything = {"orders": Error.NONE, "payments": Error.NONE}
    assert listed([]) == (everything if version == 0 else {})
    if version >= 1:
        assert listed(None) == everything
    if version >= 4:
        assert listed([{"name": "absent"}]) == {"absent": Error.UNKNOWN_TOPIC_OR_PARTITION}
    if version >= 12:
        assert listed([{"name": None, "topic_id": orders.id}]) == {"orders": Error.NONE}
        unknown = listed([{"name": None, "topic_id": b"\x07" * 16}])
        assert list(unknown.values()) == [Error.UNKNOWN_TOPIC_ID]


@pytest.mark.parametrize("version", SERVED["DescribeCluster"])
def test_describe_cluster(orders: Topic, version: int) -> None:
    cluster = orders.cluster

    reply = cluster.call("DescribeCluster", version)

    assert (reply.error_code, reply.throttle_time_ms) == (Error.NONE, 0)
    assert reply.cluster_id == cluster.call("Metadata", topics=[]).cluster_id
    assert reply.controller_id in (1, 2)
    assert reply.cluster_authorized_operations == NOT_REQUESTED
    assert {
        broker.broker_id: (broker.host, broker.port, broker.rack) for broker in reply.brokers
    } == {n: (HOST, cluster[n].port, f"rack-{n}") for n in (1, 2)}
    if version >= 2:
        brokers = cluster.call("DescribeCluster", version, include_fenced_brokers=True).brokers
        assert {b.broker_id: b.is_fenced for b in brokers} == {1: False, 2: False, 3: True}


def test_describe_topic_partitions(orders: Topic) -> None:
    asked = [{"name": "orders"}, {"name": "absent"}]

    reply = orders.cluster.call("DescribeTopicPartitions", 0, topics=asked)

    absent, topic = sorted(reply.topics, key=lambda topic: topic.name)
    assert (absent.error_code, absent.partitions) == (Error.UNKNOWN_TOPIC_OR_PARTITION, [])
    assert (topic.error_code, topic.topic_id, topic.is_internal) == (Error.NONE, orders.id, False)
    leaders = [(p.partition_index, p.leader_id, p.leader_epoch) for p in topic.partitions]
    assert leaders == [(0, 2, 1), (1, 1, 0), (2, 2, 0)]
    moved = topic.partitions[0]
    assert (moved.replica_nodes, sorted(moved.isr_nodes)) == ([3, 2, 1], [1, 2])
    assert (moved.eligible_leader_replicas, moved.offline_replicas) == ([], [3])
    assert reply.next_cursor is None


def test_describe_topic_partitions_goes_on_from_its_cursor(orders: Topic) -> None:
    def page(cursor: dict[str, Any] | None) -> tuple[list[tuple[str, int]], Struct | None]:
        reply = orders.cluster.call(
            "DescribeTopicPartitions", 0, topics=[], response_partition_limit=2, cursor=cursor
        )
        listed = [(t.name, p.partition_index) for t in reply.topics for p in t.partitions]
        return listed, reply.next_cursor

    first_page, cursor = page(None)

    assert first_page == [("orders", 0), ("orders", 1)]
    assert page(vars(cursor)) == ([("orders", 2), ("payments", 0)], None)


@pytest.mark.parametrize("version", SERVED["DescribeQuorum"])
def test_describe_quorum(orders: Topic, version: int) -> None:
    asked = [{"topic_name": "__cluster_metadata", "partitions": [{"partition_index": 0}]}]

    reply = orders.cluster.call("DescribeQuorum", version, topics=asked)

    log = only(only(reply.topics).partitions)
    assert (reply.error_code, log.error_code, log.leader_id) == (Error.NONE, Error.NONE, 100)
    voter = only(log.current_voters)
    assert voter.replica_id == 100
    assert 0 < log.leader_epoch < log.high_watermark <= voter.log_end_offset
    if version >= 2:
        listener = only(only(reply.nodes).listeners)
        assert (listener.host, listener.port) == (HOST, orders.cluster[100].controller_port)


@pytest.mark.parametrize("version", SERVED["DescribeLogDirs"])
def test_describe_log_dirs(shared_node: Cluster, version: int) -> None:
    orders = create_topic(shared_node, partitions=3, replication_factor=1).partition(2)
    orders.write("a")
    name, broker = orders.topic.name, shared_node[1]

    reply = broker.call("DescribeLogDirs", version, topics=[{"topic": name, "partitions": [2]}])

    directory = only(reply.results)
    assert (directory.error_code, directory.log_dir) == (Error.NONE, str(broker.data_dir))
    replica = only(only(directory.topics).partitions)
    assert (replica.partition_index, replica.offset_lag, replica.is_future_key) == (2, 0, False)
    assert replica.partition_size == len(broker.stored_bytes(name, 2))
    if version >= 4:
        assert 0 < directory.usable_bytes < directory.total_bytes
