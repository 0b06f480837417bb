"""`paceline topics`, `configs`, `produce` and `consume`, and Kafka's own tools."""

import re

import pytest
from harness import admin
from harness.admin import Source
from harness.clients import JVM, LIBRDKAFKA
from harness.cluster import Cluster
from harness.process import output_of
from harness.tools import (
    CONFIGS,
    CONSUME,
    KAFKA_CONFIGS,
    KAFKA_TOPICS,
    PRODUCE,
    TOPICS,
    Tool,
    labelled_rows,
)
from harness.topic import await_topic, create_partition, create_topic, fresh_name
from harness.waiting import wait_for


def ids(column: str) -> list[int]:
    return [int(broker) for broker in column.split(",")]


@pytest.mark.parametrize(
    ("topics", "configs"),
    [
        pytest.param(TOPICS, CONFIGS, id="paceline"),
        pytest.param(KAFKA_TOPICS, KAFKA_CONFIGS, id="kafka", marks=pytest.mark.slow),
    ],
)
def test_create_set_min_isr_and_describe(
    shared_cluster: Cluster, topics: Tool, configs: Tool
) -> None:
    server, name = shared_cluster[1].address, fresh_name()

    created = topics.succeed(
        server, f"--create --topic {name} --partitions 6 --replication-factor 3"
    )
    assert f"Created topic {name}." in created
    orders = await_topic(shared_cluster, name)
    configs.succeed(
        server,
        f"--alter --entity-type topics --entity-name {name} --add-config min.insync.replicas=2",
    )
    orders.await_setting("min.insync.replicas", "2", Source.TOPIC)
    header, *rows = labelled_rows(topics.succeed(server, f"--describe --topic {name}"))

    assert (header["Topic"], header["PartitionCount"], header["ReplicationFactor"]) == (
        name,
        "6",
        "3",
    )
    assert "min.insync.replicas=2" in header["Configs"].split(",")
    for index, (row, state) in enumerate(zip(rows, orders.states(), strict=True)):
        assert list(row)[:5] == ["Topic", "Partition", "Leader", "Replicas", "Isr"]
        assert (row["Topic"], int(row["Partition"]), int(row["Leader"])) == (
            name,
            index,
            state.leader,
        )
        assert (tuple(ids(row["Replicas"])), set(ids(row["Isr"]))) == (state.replicas, {1, 2, 3})


def test_topics_lists_grows_and_deletes(shared_cluster: Cluster) -> None:
    server, orders = shared_cluster[2].address, create_partition(shared_cluster, 1, 2).topic
    assert orders.name in TOPICS.succeed(server, "--list").splitlines()

    TOPICS.succeed(server, f"--alter --topic {orders.name} --partitions 4")
    orders.await_states("4 partitions", lambda states: len(states) == 4)

    TOPICS.succeed(server, f"--delete --topic {orders.name}")
    wait_for("the topic to go", lambda: orders.name not in admin.topic_names(shared_cluster[2]))
    assert orders.name not in TOPICS.succeed(server, "--list").splitlines()


def test_topics_picks_out_under_replicated_partitions(cluster: Cluster) -> None:
    orders = create_topic(cluster, assignment=[[1, 2], [2, 3]])
    cluster.kill(3)
    orders.await_isr_without(3)

    described = TOPICS.succeed(cluster.bootstrap, "--describe --under-replicated-partitions")

    (row,) = labelled_rows(described)
    assert (row["Partition"], row["Leader"], row["Replicas"], row["Isr"]) == ("1", "2", "2,3", "2")


def test_configs_describes_and_deletes_a_setting(shared_cluster: Cluster) -> None:
    orders = create_partition(shared_cluster, 1, config={"retention.ms": 7_200_000}).topic
    server, entity = shared_cluster.bootstrap, f"--entity-type topics --entity-name {orders.name}"
    assert "retention.ms=7200000" in CONFIGS.succeed(server, f"--describe {entity}")

    CONFIGS.succeed(server, f"--alter {entity} --delete-config retention.ms")

    orders.await_setting("retention.ms", "604800000", Source.DEFAULT)


@pytest.mark.parametrize(
    ("tool", "flags", "complaint"),
    [
        pytest.param(TOPICS, "--create --topic {taken}", "already exists", id="exists"),
        pytest.param(TOPICS, "--create --topic t --replication-factor 4", "replication", id="rf"),
        pytest.param(TOPICS, "--describe --topic absent", "absent", id="no-such-topic"),
        pytest.param(TOPICS, "--create", "--topic", id="no-name"),
        pytest.param(TOPICS, "--list --no-such-flag", "--no-such-flag", id="unknown-flag"),
        pytest.param(
            CONFIGS,
            "--alter --entity-type topics --entity-name {taken} --add-config retention.ms=soon",
            "retention.ms",
            id="bad-value",
        ),
    ],
)
def test_a_failed_command_says_why(
    shared_cluster: Cluster, tool: Tool, flags: str, complaint: str
) -> None:
    taken = create_partition(shared_cluster, 1).topic.name

    result = tool.attempt(shared_cluster.bootstrap, flags.format(taken=taken))

    assert result.returncode > 0
    assert complaint in result.stderr.lower()


def test_consume_prints_what_produce_sent(shared_cluster: Cluster) -> None:
    orders = create_partition(shared_cluster, 2, 3, 1)
    server, topic = shared_cluster[1].address, f"--topic {orders.topic.name}"
    lines = ["plain", "with  spaces ", "grüße 世界", *map(str, range(2000))]
    text = "".join(f"{line}\n" for line in lines)

    PRODUCE.succeed(server, topic, stdin=text)

    assert orders.read() == lines
    assert CONSUME.succeed(server, f"{topic} --from-beginning --max-messages {len(lines)}") == text
    assert CONSUME.succeed(server, f"{topic} --from-beginning --max-messages 1") == "plain\n"


def test_consume_reads_all_partitions_or_one_and_starts_at_the_end(shared_cluster: Cluster) -> None:
    orders = create_topic(shared_cluster, partitions=3, replication_factor=3)
    for partition in orders.partitions():
        partition.write(f"in-{partition.index}")
    server, topic = shared_cluster.bootstrap, f"--topic {orders.name}"

    everything = CONSUME.succeed(server, f"{topic} --from-beginning --max-messages 3")
    one = CONSUME.succeed(server, f"{topic} --from-beginning --partition 2 --max-messages 1")
    only_new = CONSUME.succeed(server, f"{topic} --timeout-ms 300")

    assert (sorted(everything.split()), one, only_new) == (["in-0", "in-1", "in-2"], "in-2\n", "")


@pytest.mark.slow
def test_kafka_dump_log_reads_a_segment(shared_node: Cluster) -> None:
    orders = create_partition(shared_node, 1)
    orders.write("first", "second")
    LIBRDKAFKA.produce(orders.topic, ["z" * 200], codec="zstd")
    (segment,) = shared_node[1].segment_files(orders.topic.name)

    dump_log = [*JVM, "org.apache.kafka.tools.DumpLogSegments"]
    dump = output_of([*dump_log, "--files", segment, "--print-data-log"])

    assert segment.name == "00000000000000000000.log"
    assert re.findall(r"isvalid: (\w+)", dump) == ["true", "true"]
    assert re.findall(r"payload: (\w+)", dump) == ["first", "second", "z" * 200]
