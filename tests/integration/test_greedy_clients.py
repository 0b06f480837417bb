"""Legal requests that cost far more to serve than to send."""

import gzip
from contextlib import ExitStack

from harness.admin import TIMEOUT_MS, only
from harness.batches import encode_record, wrap_records
from harness.cluster import ONE_NODE, Cluster
from harness.errors import Error
from harness.sandbox import Sandbox
from harness.topic import create_partition, create_topic
from harness.waiting import wait_for_value

GZIP = 1


def test_one_request_cannot_keep_a_shard_decompressing(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, ONE_NODE).start()
    orders = create_partition(cluster, 1)
    batch = wrap_records(gzip.compress(encode_record("0" * 50_000_000)), attributes=GZIP)
    topics = [{"topic_id": orders.topic.id, "partition_data": [{"records": batch}] * 30}]

    reply = cluster.call("Produce", acks=1, timeout_ms=TIMEOUT_MS, topic_data=topics)

    errors = [outcome.error_code for outcome in only(reply.responses).partition_responses]
    assert errors == [Error.NONE] * 3 + [Error.REQUEST_TIMED_OUT] * 27
    assert orders.produce(batch).base_offset == 3


def test_validating_counts_towards_the_limit_on_new_partitions(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, ONE_NODE).start()
    names = [create_topic(cluster, replication_factor=1).name for _ in range(2)]
    topics = [{"name": name, "count": 6000, "assignments": None} for name in names]

    reply = cluster.call("CreatePartitions", topics=topics, validate_only=True)

    assert [result.error_code for result in reply.results] == [Error.NONE, Error.POLICY_VIOLATION]


def test_a_follower_gets_in_when_clients_hold_every_connection(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, shards=1)
    cluster[1].command = ["prlimit", "--nofile=256", *cluster[1].command]
    orders = create_partition(cluster.start(), 1, 2)
    cluster.kill(2)
    orders.await_state(leader=1, isr={1})

    with ExitStack() as held:
        for _ in range(256):
            held.enter_context(cluster[1].connect())
        cluster[2].launch()
        wait_for_value("the ISR", lambda: set(only(orders.topic.states(cluster[3])).isr), {1, 2})
