"""What each acks level promises while brokers are down."""

from confluent_kafka import KafkaError, Producer
from harness import admin
from harness.admin import only
from harness.batches import batch_of
from harness.cluster import Cluster
from harness.errors import Error
from harness.sandbox import Sandbox
from harness.topic import create_partition
from harness.waiting import PATIENCE_SECONDS, assert_stays, wait_for_value


def test_writes_go_on_with_one_broker_down_and_stop_with_two(cluster: Cluster) -> None:
    orders = create_partition(cluster, 1, 2, 3, config={"min.insync.replicas": 2})

    cluster.kill(3)
    orders.write("one down")
    cluster.kill(2)
    orders.await_state(leader=1, isr={1})

    assert orders.produce(batch_of("refused")).error_code == Error.NOT_ENOUGH_REPLICAS
    assert orders.stored_on(1) == orders.read() == ["one down"]


def test_librdkafka_reports_not_enough_replicas(cluster: Cluster) -> None:
    orders = create_partition(cluster, 1, 2, 3, config={"min.insync.replicas": 2})
    cluster.kill(2, 3)
    orders.await_state(leader=1, isr={1})

    errors: list[KafkaError | None] = []
    producer = Producer({"bootstrap.servers": cluster.bootstrap, "acks": "all", "retries": 0})
    producer.produce(orders.topic.name, "refused", on_delivery=lambda e, _: errors.append(e))
    producer.flush(PATIENCE_SECONDS)

    assert [error and error.code() for error in errors] == [Error.NOT_ENOUGH_REPLICAS]


def test_an_acks_1_write_stays_invisible_until_the_isr_recovers(cluster: Cluster) -> None:
    orders = create_partition(cluster, 1, 2, 3, config={"min.insync.replicas": 2})
    orders.write("committed")
    cluster.kill(2, 3)
    orders.await_state(leader=1, isr={1})

    orders.write("on one disk", acks=1)
    assert_stays("the visible records", orders.read, ["committed"])
    assert orders.high_watermark() == 1

    cluster.start(2)
    wait_for_value("the visible records", orders.read, ["committed", "on one disk"])


def test_min_isr_3_stops_acks_all_with_one_broker_down_until_it_is_lowered(
    cluster: Cluster,
) -> None:
    orders = create_partition(cluster, 1, 2, 3, config={"min.insync.replicas": 3})
    cluster.kill(3)
    orders.await_state(leader=1, isr={1, 2})
    assert orders.produce(batch_of("refused")).error_code == Error.NOT_ENOUGH_REPLICAS
    orders.write("waiting", acks=1)

    orders.topic.configure({"min.insync.replicas": 2})

    wait_for_value("the visible records", orders.read, ["waiting"])
    orders.write("accepted")


def test_raising_min_isr_takes_effect_on_a_running_cluster(cluster: Cluster) -> None:
    orders = create_partition(cluster, 1, 2, 3)
    cluster.kill(3)
    orders.write("accepted")

    orders.topic.configure({"min.insync.replicas": 3})

    orders.await_state(leader=1, isr={1, 2})
    assert orders.produce(batch_of("refused")).error_code == Error.NOT_ENOUGH_REPLICAS


def test_replicas_that_leave_below_min_isr_are_listed_as_eligible_leaders(cluster: Cluster) -> None:
    orders = create_partition(cluster, 1, 2, 3, config={"min.insync.replicas": 2})
    for victim, survivors in [(3, {1, 2}), (2, {1})]:
        cluster.kill(victim)
        orders.await_state(leader=1, isr=survivors)

    reply = cluster.call("DescribeTopicPartitions", topics=[{"name": orders.topic.name}])

    described = only(only(reply.topics).partitions)
    assert described.replica_nodes == [1, 2, 3]
    assert described.isr_nodes == [1]
    assert described.eligible_leader_replicas == [2]
    assert not described.last_known_elr
    assert sorted(described.offline_replicas) == [2, 3]


def test_min_isr_defaults_to_2_from_three_replicas_up(shared_cluster: Cluster) -> None:
    def default_for(*replicas: int) -> str | None:
        name = create_partition(shared_cluster, *replicas).topic.name
        return admin.describe_config(shared_cluster[1], name)["min.insync.replicas"][0]

    assert [default_for(1), default_for(1, 2), default_for(1, 2, 3)] == ["1", "1", "2"]


def test_min_isr_is_capped_by_the_number_of_replicas(shared_node: Cluster) -> None:
    orders = create_partition(shared_node, 1, config={"min.insync.replicas": 2})
    orders.write("accepted")
    assert orders.read() == ["accepted"]


def test_acks_0_gets_no_reply_and_is_replicated(shared_cluster: Cluster) -> None:
    orders = create_partition(shared_cluster, 1, 2, 3)

    with orders.leader().connect() as connection:
        connection.send("Produce", **orders.produce_request(batch_of("unanswered"), acks=0))
        # Replies come in request order, so one to the write would be read here and fail.
        assert connection.call("ApiVersions", 0).error_code == Error.NONE

    wait_for_value("the visible records", orders.read, ["unanswered"])
    orders.topic.await_identical_replicas()


def test_a_failed_acks_0_write_closes_the_connection(shared_node: Cluster) -> None:
    missing = create_partition(shared_node, 1).topic.partition(7)

    with shared_node[1].connect() as connection:
        connection.send("Produce", **missing.produce_request(batch_of("lost"), acks=0))
        assert connection.is_closed_without_reply()


def test_flushing_asked_for_in_the_leaders_file_alone_does_not_stall_writes(
    sandbox: Sandbox,
) -> None:
    cluster = Cluster(sandbox)
    cluster[1].configure({"log.flush.interval.messages": 1})
    orders = create_partition(cluster.start(), 1, 2, 3)

    orders.write("flushed everywhere")

    assert orders.state().is_fully_replicated()
