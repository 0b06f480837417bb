"""Past a limit comes a quick refusal that names it, and others are still served."""

import os
import resource
from contextlib import ExitStack

from harness.admin import only, try_create, try_delete, try_grow
from harness.batches import batch_of
from harness.cluster import ONE_NODE, Cluster
from harness.connection import Connection
from harness.errors import Error
from harness.node import Node
from harness.partition import produce_outcome
from harness.sandbox import Sandbox
from harness.topic import create_partition, create_topic
from harness.waiting import wait_for, wait_for_value
from harness.watched_group import WatchedGroup


def is_served(connection: Connection) -> bool:
    try:
        return bool(connection.call("ApiVersions", 0).error_code == Error.NONE)
    except ConnectionError:
        return False


def take_seats(held: ExitStack, node: Node, source: str, count: int) -> None:
    """The seat of a connection that has just been closed is free a moment later."""
    for _ in range(count):
        wait_for("a seat", lambda: is_served(held.enter_context(node.connect(source=source))))


def is_turned_away(node: Node, source: str) -> bool:
    with node.connect(source=source) as connection:
        return not is_served(connection)


def test_connections_are_limited_for_each_address_and_in_all(sandbox: Sandbox) -> None:
    limits = {
        "max.connections": 6,
        "max.connections.per.ip": 2,
        "max.connections.per.ip.overrides": "127.0.0.3:3,127.0.0.4:0",
    }
    node = Cluster(sandbox, ONE_NODE, limits).start()[1]

    with ExitStack() as held:
        for source, seats in (("127.0.0.2", 2), ("127.0.0.3", 3), ("127.0.0.4", 0)):
            take_seats(held, node, source, seats)
            assert is_turned_away(node, source)
            node.await_log(f"refusing a client at {source}: max.connections.per.ip is {seats}")
        take_seats(held, node, "127.0.0.5", 1)
        assert is_turned_away(node, "127.0.0.6")
        node.await_log("refusing a client at 127.0.0.6: max.connections is 6")

    with ExitStack() as held:
        take_seats(held, node, "127.0.0.2", 2)


def test_a_follower_gets_in_when_every_seat_is_taken(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, shards=1)
    cluster[1].configure({"max.connections": 8})
    orders = create_partition(cluster.start(), 1, 2)
    cluster.kill(2)
    orders.await_state(leader=1, isr={1})

    with ExitStack() as held:
        take_seats(held, cluster[1], "127.0.0.2", 8)
        cluster[2].launch()
        wait_for_value("the ISR", lambda: set(only(orders.topic.states(cluster[3])).isr), {1, 2})
        assert is_turned_away(cluster[1], "127.0.0.3")


def test_the_clusters_partitions_are_limited(sandbox: Sandbox) -> None:
    cluster = Cluster(
        sandbox, ONE_NODE, {"max.partitions": 5, "offsets.topic.num.partitions": 1}
    ).start()
    large = create_topic(cluster, partitions=4)

    for refused in (try_create(cluster, "more", partitions=2), try_grow(cluster, large.name, 6)):
        assert refused.error_code == Error.POLICY_VIOLATION
        assert "max.partitions is 5" in refused.error_message
    last = create_topic(cluster, partitions=1)
    asked_for = only(cluster.call("Metadata", topics=[{"name": "more"}]).topics)
    assert asked_for.error_code == Error.POLICY_VIOLATION
    assert WatchedGroup("team", last).coordinator() == cluster[1]

    try_delete(cluster, large.name)
    assert try_create(cluster, "more", partitions=2).error_code == Error.NONE


def test_an_idle_connection_is_closed_and_a_waiting_one_is_not(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, ONE_NODE, {"connections.max.idle.ms": 1000}).start()
    orders = create_partition(cluster, 1)

    with cluster[1].connect() as waiting:
        waiting.send("Fetch", **orders.fetch_request(0, max_wait_ms=30_000))
        with cluster[1].connect() as silent, cluster[1].connect() as stalled:
            stalled.send_bytes(b"\0\0\1\0half a request")
            assert silent.is_closed_without_reply() and stalled.is_closed_without_reply()
        orders.write("at last")
        assert only(only(waiting.receive().responses).partitions).records


def test_running_out_of_file_descriptors_is_survived(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, ONE_NODE).start()
    node, orders = cluster[1], create_partition(cluster, 1)
    orders.write("before")
    pid, descriptors = node.process.pid, f"/proc/{node.process.pid}/fd"

    with node.connect() as bystander, ExitStack() as held:
        assert is_served(bystander)
        # Lowered behind the broker's back, so that its own rationing does not prevent it.
        limit = max(map(int, os.listdir(descriptors))) + 10
        usual = resource.prlimit(pid, resource.RLIMIT_NOFILE)
        resource.prlimit(pid, resource.RLIMIT_NOFILE, (limit, usual[1]))
        *_, last = [held.enter_context(node.connect()) for _ in range(limit)]
        wait_for_value("the descriptors in use", lambda: len(os.listdir(descriptors)), limit)

        written = bystander.call("Produce", **orders.produce_request(batch_of("during")))
        assert produce_outcome(written).error_code == Error.NONE
        resource.prlimit(pid, resource.RLIMIT_NOFILE, usual)
        assert is_served(last)

    orders.write("after")
    assert orders.read() == ["before", "during", "after"]
