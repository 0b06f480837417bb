"""Kafka's own command-line tools, unmodified. A JVM is costly, so each run shows all it can."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import admin, members
from harness.admin import Resource
from harness.batches import batch_of, now_ms
from harness.cluster import THREE_COMBINED, Cluster
from harness.members import Member
from harness.sandbox import Sandbox
from harness.sparse_topic import create_sparse_topic
from harness.tools import (
    KAFKA_CONFIGS,
    KAFKA_CONSOLE_CONSUMER,
    KAFKA_CONSOLE_PRODUCER,
    KAFKA_CONSUMER_GROUPS,
    KAFKA_CONSUMER_PERF_TEST,
    KAFKA_DELETE_RECORDS,
    KAFKA_GET_OFFSETS,
    KAFKA_LEADER_ELECTION,
    KAFKA_LOG_DIRS,
    KAFKA_METADATA_QUORUM,
    KAFKA_PRODUCER_PERF_TEST,
    KAFKA_REASSIGN_PARTITIONS,
    KAFKA_TOPICS,
    kafka_dump_log,
    labelled_rows,
    table_rows,
)
from harness.topic import Topic, create_partition, create_topic
from harness.waiting import wait_for, wait_for_value
from harness.watched_group import WatchedGroup

pytestmark = pytest.mark.slow

SETTINGS = {
    "group.initial.rebalance.delay.ms": 0,
    "log.cleaner.backoff.ms": 50,
    "auto.leader.rebalance.enable": "false",
}


@pytest.fixture(scope="module")
def brokers() -> Iterator[Cluster]:
    """Three combined nodes, for the tests that stop nothing."""
    with Sandbox() as sandbox:
        yield Cluster(sandbox, THREE_COMBINED, SETTINGS).start()


def json_file(directory: Path, content: object) -> Path:
    path = directory / "input.json"
    path.write_text(json.dumps(content))
    return path


def json_values(text: str) -> Iterator[dict]:
    """The formatters put nothing between one value and the next."""
    while text := text.lstrip():
        value, end = json.JSONDecoder().raw_decode(text)
        yield value
        text = text[end:]


def topic_of_ten_and_twenty(cluster: Cluster) -> Topic:
    topic = create_topic(cluster, assignment=[[1, 2, 3], [2, 3, 1]])
    topic.partition(0).write(*map(str, range(10)))
    topic.partition(1).write(*map(str, range(20)))
    return topic


def test_topics_filters_by_health(cluster: Cluster) -> None:
    layout = [[1, 2], [1, 2, 3], [1, 3], [3]]
    # All partitions of a topic have the same number of replicas.
    healthy, at_min, under_min, offline = (
        create_partition(cluster, *replicas, config={"min.insync.replicas": min_isr}).topic
        for replicas, min_isr in zip(layout, [1, 2, 2, 1], strict=True)
    )
    cluster.kill(3)
    for topic in (healthy, at_min, under_min):
        topic.await_isr_without(3)
    offline.partition(0).await_state(leader=-1)

    def picked_by(flag: str) -> dict[str, tuple[str, str]]:
        rows = labelled_rows(KAFKA_TOPICS.succeed(cluster.bootstrap, f"--describe {flag}"))
        return {row["Topic"]: (row["Leader"], row["Isr"]) for row in rows}

    two_left, one_left = {at_min.name: ("1", "1,2")}, {under_min.name: ("1", "1")}
    none_left = {offline.name: ("none", "")}
    assert picked_by("--under-replicated-partitions") == two_left | one_left | none_left
    assert picked_by("--at-min-isr-partitions") == two_left
    assert picked_by("--under-min-isr-partitions") == one_left | none_left
    assert picked_by("--unavailable-partitions") == none_left


def test_configs_sets_one_broker_apart_from_the_default(cluster: Cluster) -> None:
    def configs(flags: str) -> str:
        return KAFKA_CONFIGS.succeed(cluster.bootstrap, f"--entity-type brokers {flags}")

    def retention_by_broker() -> list[str | None]:
        described = (admin.describe_config(cluster[n], orders.name) for n in (1, 2, 3))
        return [config["retention.ms"][0] for config in described]

    orders = create_partition(cluster, 1, 2, 3).topic

    for_all = configs("--entity-default --alter --add-config log.retention.ms=7200000")
    for_one = configs("--entity-name 2 --alter --add-config log.retention.ms=3600000")
    wait_for_value("retention.ms", retention_by_broker, ["7200000", "3600000", "7200000"])
    described = configs("--describe")
    configs("--entity-name 2 --alter --delete-config log.retention.ms")
    wait_for_value("retention.ms", retention_by_broker, ["7200000"] * 3)

    assert "Completed updating default config for brokers in the cluster." in for_all
    assert "Completed updating config for broker 2." in for_one
    default = "DYNAMIC_DEFAULT_BROKER_CONFIG:log.retention.ms=7200000"
    assert re.search(
        r"broker 1 are:\nDynamic configs for broker 2 are:\n"
        r"  log.retention.ms=3600000 sensitive=false "
        rf"synonyms={{DYNAMIC_BROKER_CONFIG:log.retention.ms=3600000, {default}\b.*}}\n"
        r"Dynamic configs for broker 3 are:\nDefault configs for brokers in the cluster are:\n"
        rf"  log.retention.ms=7200000 sensitive=false synonyms={{{default}\b",
        described,
    ), described


def test_console_consumer_reads_the_console_producer_and_its_own_commits(brokers: Cluster) -> None:
    server, orders = brokers.bootstrap, create_partition(brokers, 3, 1, 2).topic
    lines = "".join(f"key-{n}\tvalue {n}\n" for n in range(50))

    KAFKA_CONSOLE_PRODUCER.succeed(
        server, f"--topic {orders.name} --reader-property parse.key=true", stdin=lines
    )
    printed = KAFKA_CONSOLE_CONSUMER.succeed(
        server,
        f"--topic {orders.name} --group console --from-beginning --max-messages 50"
        " --formatter-property print.key=true --command-property auto.commit.interval.ms=600000",
    )
    assert printed == lines

    offsets_topic = Topic(brokers, "__consumer_offsets", b"")
    records = sum(partition.high_watermark() for partition in offsets_topic.partitions())
    formatted = KAFKA_CONSOLE_CONSUMER.succeed(
        server,
        f"--topic __consumer_offsets --from-beginning --max-messages {records}"
        " --formatter org.apache.kafka.tools.consumer.OffsetsMessageFormatter",
    )
    commit = [r for r in json_values(formatted) if r["key"]["data"]["group"] == "console"][-1]
    assert commit["key"]["data"] == {"group": "console", "topic": orders.name, "partition": 0}
    assert commit["value"]["data"]["offset"] == 50


def test_consumer_groups_describes_resets_and_deletes(brokers: Cluster) -> None:
    def consumer_groups(flags: str) -> str:
        return KAFKA_CONSUMER_GROUPS.succeed(brokers.bootstrap, flags)

    def columns(output: str, *names: str) -> list[tuple[str, ...]]:
        return sorted(tuple(row[name] for name in names) for row in table_rows(output, "GROUP"))

    orders = topic_of_ten_and_twenty(brokers)
    classic, modern = WatchedGroup("classic", orders), WatchedGroup("modern", orders)
    both = "--group classic --group modern"
    readers = [Member(members.FRANZ_GO, classic), Member(members.CONFLUENT_CONSUMER, modern)]
    for group in (classic, modern):
        group.await_commits("at the end", lambda now: now == [10, 20])

    listed = consumer_groups("--list --state stable --type")
    assert columns(listed, "GROUP", "TYPE", "STATE") == [
        ("classic", "Classic", "Stable"),
        ("modern", "Consumer", "Stable"),
    ]
    described = consumer_groups(f"--describe {both}")
    assert columns(described, "GROUP", "PARTITION", "CURRENT-OFFSET", "LAG", "CLIENT-ID") == [
        ("classic", "0", "10", "0", "kgo"),
        ("classic", "1", "20", "0", "kgo"),
        ("modern", "0", "10", "0", "rdkafka"),
        ("modern", "1", "20", "0", "rdkafka"),
    ]
    assert set(columns(described, "TOPIC", "HOST")) == {(orders.name, "/127.0.0.1")}

    for reader in readers:
        reader.leave()
    reset = f"--reset-offsets --execute --topic {orders.name}"
    shifted = consumer_groups(f"{reset} --group classic --shift-by -3")
    rewound = consumer_groups(f"{reset}:1 --group modern --to-earliest")
    assert columns(shifted, "PARTITION", "NEW-OFFSET") == [("0", "7"), ("1", "17")]
    assert columns(rewound, "PARTITION", "NEW-OFFSET") == [("1", "0")]
    classic.await_commits("shifted", lambda now: now == [7, 17])
    modern.await_commits("rewound", lambda now: now == [10, 0])

    deleted = consumer_groups(f"--delete {both}")
    assert re.search(r"Deletion of requested consumer groups \(.*\) was successful", deleted)
    for group in (classic, modern):
        group.await_commits("gone", lambda now: now == [-1, -1])


def test_leader_election_elects_preferred_and_unclean_leaders(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, settings=SETTINGS).start()
    orders = create_partition(cluster, 1, 2)

    def elect(kind: str) -> str:
        flags = f"--election-type {kind} --topic {orders.topic.name} --partition 0"
        return KAFKA_LEADER_ELECTION.succeed(cluster.bootstrap, flags).strip()

    def success(kind: str) -> str:
        return (
            f"Successfully completed leader election ({kind}) for partitions {orders.topic.name}-0"
        )

    cluster.terminate(1)
    cluster.start(1)
    orders.await_state(leader=2, isr={1, 2})
    assert elect("preferred") == success("PREFERRED")
    orders.await_state(leader=1)

    cluster.terminate(2)
    orders.await_state(leader=1, isr={1})
    cluster.kill(1)
    cluster.start(2)
    orders.await_state(leader=-1)
    assert elect("unclean") == success("UNCLEAN")
    orders.await_state(leader=2)


def test_reassign_partitions_throttles_cancels_and_verifies(
    brokers: Cluster, tmp_path: Path
) -> None:
    orders = create_partition(brokers, 1, 2)
    name, values = orders.topic.name, [f"{n:0500000}" for n in range(40)]
    for value in values:
        orders.write(value)
    move = {"topic": name, "partition": 0, "replicas": [3, 2]}
    plan = json_file(tmp_path, {"version": 1, "partitions": [move]})

    def reassign(flags: str) -> str:
        flags += f" --reassignment-json-file {plan}"
        return KAFKA_REASSIGN_PARTITIONS.succeed(brokers.bootstrap, flags)

    def throttles() -> dict[str, str | None]:
        settings = admin.describe_config(brokers[3], name)
        settings |= admin.describe_config(brokers[3], "3", Resource.BROKER)
        return {
            setting: value
            for setting, (value, source) in settings.items()
            if "throttled" in setting and source != admin.Source.DEFAULT
        }

    # At this rate the copy would take hours.
    started = reassign("--execute --throttle 1024")
    assert "The inter-broker throttle limit was set to 1024 B/s" in started
    assert f"Successfully started partition reassignment for {name}-0" in started
    assert throttles() == {
        "leader.replication.throttled.replicas": "0:1,0:2",
        "follower.replication.throttled.replicas": "0:3",
        "leader.replication.throttled.rate": "1024",
        "follower.replication.throttled.rate": "1024",
    }
    assert f"Reassignment of partition {name}-0 is still in progress." in reassign("--verify")

    assert f"Successfully cancelled partition reassignment for: {name}-0" in reassign("--cancel")
    orders.topic.await_states("its old replicas", lambda states: {*states[0].replicas} == {1, 2})
    wait_for_value("the throttles", throttles, {})

    reassign("--execute --throttle 1000000000")
    orders.topic.await_states("its new replicas", lambda states: states[0].replicas == (3, 2))
    verified = reassign("--verify")
    assert f"Reassignment of partition {name}-0 is completed." in verified
    assert f"Clearing topic-level throttles on topic {name}" in verified
    wait_for_value("the throttles", throttles, {})
    assert orders.stored_on(3) == values
    wait_for("broker 1 to drop its copy", lambda: not brokers[1].segment_files(name))


def test_log_dirs_gives_each_replica_its_size(brokers: Cluster) -> None:
    orders = create_partition(brokers, 1, 3)
    orders.write("x" * 1000)
    name = orders.topic.name

    printed = KAFKA_LOG_DIRS.succeed(brokers.bootstrap, f"--describe --topic-list {name}")

    size = len(brokers[1].stored_bytes(name))
    replica = {"partition": f"{name}-0", "size": size, "offsetLag": 0, "isFuture": False}
    assert {
        broker["broker"]: [(d["logDir"], d["error"], d["partitions"]) for d in broker["logDirs"]]
        for broker in json.loads(printed.splitlines()[-1])["brokers"]
    } == {n: [(str(brokers[n].data_dir), None, [] if n == 2 else [replica])] for n in (1, 2, 3)}


def test_metadata_quorum_names_the_active_controller(brokers: Cluster) -> None:
    status = KAFKA_METADATA_QUORUM.succeed(brokers.bootstrap, "describe --status")
    replication = KAFKA_METADATA_QUORUM.succeed(brokers.bootstrap, "describe --replication")

    active = brokers.active_controller()
    fields = dict(re.findall(r"^(\w+): +(.*)$", status, re.M))
    assert fields["ClusterId"] == brokers.call("Metadata", topics=[]).cluster_id
    assert int(fields["LeaderId"]) == active.id
    assert int(fields["LeaderEpoch"]) >= active.last_controller_epoch() > 0
    assert {v["id"]: v["endpoints"] for v in json.loads(fields["CurrentVoters"])} == {
        n: [f"CONTROLLER://{brokers[n].controller_address}"] for n in (1, 2, 3)
    }
    rows = {int(row["NodeId"]): row for row in table_rows(replication, "NodeId")}
    assert {n: row["Status"] for n, row in rows.items()} == {
        n: "Leader" if n == active.id else "Follower" for n in (1, 2, 3)
    }
    assert int(rows[active.id]["LogEndOffset"]) >= int(fields["HighWatermark"]) > 0


def test_get_offsets_sees_what_delete_records_did(brokers: Cluster, tmp_path: Path) -> None:
    server, orders = brokers.bootstrap, topic_of_ten_and_twenty(brokers)
    name, later = orders.name, now_ms() + 60_000
    orders.partition(0).produce(batch_of("early", "late", timestamps=[later - 1, later]))
    cuts = [{"topic": name, "partition": p, "offset": offset} for p, offset in enumerate([4, -1])]
    plan = json_file(tmp_path, {"version": 1, "partitions": cuts})

    deleted = KAFKA_DELETE_RECORDS.succeed(server, f"--offset-json-file {plan}")

    def offsets_at(time: str | int) -> list[str]:
        return KAFKA_GET_OFFSETS.succeed(server, f"--topic {name} --time {time}").split()

    low_watermarks = re.findall(r"partition: (\S+)\tlow_watermark: (\d+)", deleted)
    assert sorted(low_watermarks) == [(f"{name}-0", "4"), (f"{name}-1", "20")]
    assert offsets_at("earliest") == [f"{name}:0:4", f"{name}:1:20"]
    assert offsets_at(later) == [f"{name}:0:11"]


def test_dump_log_reads_compacted_segments(brokers: Cluster) -> None:
    topic, survivors = create_sparse_topic(brokers)

    dump = kafka_dump_log(brokers[1].segment_files(topic.name), "--print-data-log")

    assert set(re.findall(r"isvalid: (\w+)", dump)) == {"true"}
    records = re.findall(r"^\| offset: (\d+) .* payload: (\S+)$", dump, re.M)
    assert [(int(offset), value) for offset, value in records] == list(survivors.items())


def test_the_perf_tests_move_every_record(brokers: Cluster) -> None:
    orders = create_topic(brokers, partitions=3, replication_factor=3)
    server, workload = brokers.bootstrap, f"--topic {orders.name} --num-records 8192"

    produced = KAFKA_PRODUCER_PERF_TEST.succeed(
        server, f"{workload} --record-size 256 --throughput -1"
    )
    consumed = KAFKA_CONSUMER_PERF_TEST.succeed(server, f"{workload} --timeout 30000")

    assert produced.splitlines()[-1].startswith("8192 records sent, ")
    assert sum(partition.high_watermark() for partition in orders.partitions()) == 8192
    headings, figures = (line.split(", ") for line in consumed.splitlines())
    totals = dict(zip(headings, figures, strict=True))
    assert (totals["data.consumed.in.nMsg"], totals["data.consumed.in.MB"]) == ("8192", "2.0000")
