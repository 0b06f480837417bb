"""A broker holds more partitions than it may have files open."""

import pytest
from harness.admin import TIMEOUT_MS, only
from harness.batches import batch_of, values_in
from harness.cluster import ONE_NODE, Cluster
from harness.errors import Error
from harness.sandbox import Sandbox
from harness.topic import create_topic

PARTITIONS = range(10_000)


@pytest.mark.slow
def test_ten_thousand_partitions_run_and_recover_within_4096_open_files(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, ONE_NODE)
    cluster[1].command = ["prlimit", "--nofile=4096", *cluster[1].command]
    cluster[1].patience = 180
    orders = create_topic(cluster.start(), partitions=len(PARTITIONS), replication_factor=1)

    def write_to_each(label: str) -> None:
        data = [{"index": index, "records": batch_of(f"{label} {index}")} for index in PARTITIONS]
        topics = [{"topic_id": orders.id, "partition_data": data}]
        reply = cluster.call("Produce", acks=-1, timeout_ms=TIMEOUT_MS, topic_data=topics)
        assert {o.error_code for o in only(reply.responses).partition_responses} == {Error.NONE}

    write_to_each("before")
    cluster.kill(1)
    cluster.start()
    orders.await_full_isr()
    write_to_each("after")

    positions = [{"partition": index, "partition_max_bytes": 1000} for index in PARTITIONS]
    reply = cluster.call("Fetch", topics=[{"topic_id": orders.id, "partitions": positions}])
    read = {p.partition_index: values_in(p.records) for p in only(reply.responses).partitions}
    assert [i for i in PARTITIONS if read[i] != [f"before {i}", f"after {i}"]] == []
