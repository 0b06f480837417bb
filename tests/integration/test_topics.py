"""Topics are created, grown and deleted."""

from typing import Any

import pytest
from harness import admin
from harness.admin import only
from harness.batches import batch_of
from harness.clients import LIBRDKAFKA
from harness.cluster import ONE_NODE, Cluster
from harness.errors import Error
from harness.sandbox import Sandbox
from harness.topic import Topic, await_topic, create_partition, create_topic, fresh_name
from harness.waiting import wait_for, wait_for_value
from harness.wire import NO_UUID


@pytest.mark.parametrize("name", ["", ".", "..", "a/b", "../escape", "with space", "é", "x" * 250])
def test_a_bad_name_is_refused(shared_node: Cluster, name: str) -> None:
    assert admin.try_create(shared_node, name).error_code == Error.INVALID_TOPIC_EXCEPTION


def test_the_longest_name_works(shared_node: Cluster) -> None:
    orders = create_topic(shared_node, "x" * 249, assignment=[[1]]).partition(0)
    orders.write("fits")
    assert orders.stored_on(1) == ["fits"]

    assert admin.try_delete(shared_node, orders.topic.name).error_code == Error.NONE
    wait_for_value("its files", lambda: shared_node[1].segment_files(orders.topic.name), [])


def test_names_that_differ_only_in_dots_and_underscores_collide(shared_node: Cluster) -> None:
    create_topic(shared_node, "eu.orders", assignment=[[1]])

    refused = admin.try_create(shared_node, "eu_orders")

    assert refused.error_code == Error.INVALID_TOPIC_EXCEPTION
    assert "eu.orders" in refused.error_message


@pytest.mark.parametrize(
    ("shape", "expected"),
    [
        ({"partitions": 0}, Error.INVALID_PARTITIONS),
        ({"partitions": -2}, Error.INVALID_PARTITIONS),
        ({"replication_factor": 0}, Error.INVALID_REPLICATION_FACTOR),
        ({"replication_factor": 2}, Error.INVALID_REPLICATION_FACTOR),
        ({"assignment": [[1]], "partitions": 1}, Error.INVALID_REQUEST),
        ({"assignment": [[1, 1]]}, Error.INVALID_REPLICA_ASSIGNMENT),
        ({"assignment": [[9]]}, Error.INVALID_REPLICA_ASSIGNMENT),
        ({"assignment": [[]]}, Error.INVALID_REPLICA_ASSIGNMENT),
        ({"config": {"retention.ms": "soon"}}, Error.INVALID_CONFIG),
        ({"config": {"no.such.setting": 1}}, Error.INVALID_CONFIG),
    ],
    ids=str,
)
def test_a_bad_shape_is_refused(
    shared_node: Cluster, shape: dict[str, Any], expected: Error
) -> None:
    name = fresh_name()

    refused = admin.try_create(shared_node, name, **shape)

    assert refused.error_code == expected
    assert refused.error_message
    assert name not in admin.topic_names(shared_node[1])


def test_a_producer_creates_its_topic_with_three_replicas(shared_cluster: Cluster) -> None:
    name = fresh_name()

    LIBRDKAFKA.produce(Topic(shared_cluster, name, NO_UUID), ["first"])

    (orders,) = await_topic(shared_cluster, name).partitions()
    assert sorted(orders.state().replicas) == [1, 2, 3]
    assert orders.read() == ["first"]


def test_a_topic_created_by_asking_for_it_takes_the_brokers_defaults(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, ONE_NODE, {"num.partitions": 4}).start()

    LIBRDKAFKA.produce(Topic(cluster, "orders", NO_UUID), ["first"])

    assert [state.replicas for state in await_topic(cluster, "orders").states()] == [(1,)] * 4


@pytest.mark.parametrize("forbidden_by", ["broker", "client"])
def test_either_side_can_forbid_automatic_creation(sandbox: Sandbox, forbidden_by: str) -> None:
    settings = {"auto.create.topics.enable": "false"} if forbidden_by == "broker" else {}
    cluster = Cluster(sandbox, ONE_NODE, settings).start()

    reply = cluster.call(
        "Metadata", topics=[{"name": "wanted"}], allow_auto_topic_creation=forbidden_by != "client"
    )

    assert only(reply.topics).error_code == Error.UNKNOWN_TOPIC_OR_PARTITION
    # The controller works in order, so a creation set off above would be done before this one.
    create_topic(cluster, "later", assignment=[[1]])
    assert admin.topic_names(cluster[1]) == {"later"}


def test_new_partitions_are_replicated_like_the_old_and_leave_them_alone(
    shared_cluster: Cluster,
) -> None:
    old = create_partition(shared_cluster, 2, 3)
    old.write("old")

    assert admin.try_grow(shared_cluster, old.topic.name, 4).error_code == Error.NONE

    old.topic.await_states("4 partitions", lambda states: len(states) == 4)
    assert [len(state.replicas) for state in old.topic.await_full_isr()] == [2] * 4
    old.topic.partition(3).write("new")
    assert [partition.read() for partition in old.topic.partitions()] == [["old"], [], [], ["new"]]


def test_a_deleted_topic_leaves_every_disk_and_its_name_starts_afresh(
    shared_cluster: Cluster,
) -> None:
    old = create_partition(shared_cluster, 1, 2, 3, config={"retention.ms": 7_200_000})
    old.write("old")
    name = old.topic.name

    assert admin.try_delete(shared_cluster, name).error_code == Error.NONE

    brokers = shared_cluster.running_brokers
    wait_for("the files to go", lambda: not any(broker.segment_files(name) for broker in brokers))
    new = create_topic(shared_cluster, name, assignment=[[1, 2, 3]]).partition(0)
    new.write("new")
    assert new.read() == ["new"]
    assert admin.describe_config(brokers[0], name)["retention.ms"][1] == admin.Source.DEFAULT
    assert old.produce(batch_of("to the old id")).error_code == Error.UNKNOWN_TOPIC_ID


def test_a_broker_that_missed_a_deletion_does_not_bring_old_records_back(cluster: Cluster) -> None:
    reused, dropped = create_partition(cluster, 1, 2, 3), create_partition(cluster, 1, 2, 3)
    for partition in (reused, dropped):
        partition.write("old", "older")
    cluster.terminate(3)
    for partition in (reused, dropped):
        assert admin.try_delete(cluster, partition.topic.name).error_code == Error.NONE
    new = create_topic(cluster, reused.topic.name, assignment=[[1, 2, 3]]).partition(0)
    new.write("new", "newer")

    cluster.start(3)

    new.topic.await_identical_replicas()
    assert new.stored_on(3) == ["new", "newer"]
    wait_for_value(
        "the dropped topic's files", lambda: cluster[3].segment_files(dropped.topic.name), []
    )
