"""Java's Admin, franz-go's kadm, kcat and librdkafka's admin client see what the brokers see."""

import json

import pytest
from confluent_kafka import TopicCollection
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewPartitions, NewTopic
from harness import admin
from harness.clients import FRANZ_GO, JAVA, Client
from harness.cluster import Cluster
from harness.process import output_of
from harness.topic import await_topic, create_topic, fresh_name
from harness.waiting import PATIENCE_SECONDS, wait_for


@pytest.mark.parametrize("client", [FRANZ_GO, pytest.param(JAVA, marks=pytest.mark.slow)], ids=str)
def test_a_client_sees_partitions_become_under_replicated(cluster: Cluster, client: Client) -> None:
    orders = create_topic(cluster, assignment=[[1, 2, 3], [3, 1, 2]])

    def described() -> list[tuple[int, list[int], set[int]]]:
        return [(p["leader"], p["replicas"], set(p["isr"])) for p in client.describe(orders)]

    assert described() == [(1, [1, 2, 3], {1, 2, 3}), (3, [3, 1, 2], {1, 2, 3})]
    cluster.kill(3)
    orders.await_isr_without(3)
    assert described() == [(1, [1, 2, 3], {1, 2}), (1, [3, 1, 2], {1, 2})]


def test_kcat_lists_brokers_and_replicas(shared_cluster: Cluster) -> None:
    orders = create_topic(shared_cluster, assignment=[[2, 3]])

    command = ["kcat", "-L", "-J", "-b", shared_cluster.bootstrap, "-t", orders.name]
    listing = json.loads(output_of(command))

    addresses = {broker["id"]: broker["name"] for broker in listing["brokers"]}
    assert addresses == {broker.id: broker.address for broker in shared_cluster.running_brokers}
    (partition,) = listing["topics"][0]["partitions"]
    assert (partition["leader"], partition["replicas"]) == (2, [{"id": 2}, {"id": 3}])


def test_librdkafka_creates_grows_describes_and_deletes_a_topic(shared_node: Cluster) -> None:
    client, name = AdminClient({"bootstrap.servers": shared_node.bootstrap}), fresh_name()

    client.create_topics([NewTopic(name, 2, 1)])[name].result(PATIENCE_SECONDS)
    client.create_partitions([NewPartitions(name, 3)])[name].result(PATIENCE_SECONDS)
    await_topic(shared_node, name).await_states("3 partitions", lambda states: len(states) == 3)

    described = client.describe_topics(TopicCollection([name]))[name].result(PATIENCE_SECONDS)
    assert [partition.leader.id for partition in described.partitions] == [1, 1, 1]
    client.delete_topics([name])[name].result(PATIENCE_SECONDS)
    wait_for("the topic to go", lambda: name not in admin.topic_names(shared_node[1]))
