"""`paceline groups` and `consume --group`, and what `topics` and `configs` show beside them."""

import re
import signal
import subprocess
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pytest
from confluent_kafka import Consumer
from harness import admin
from harness.batches import batch_of, now_ms
from harness.cluster import ONE_NODE, Cluster
from harness.errors import Error
from harness.paths import PACELINE
from harness.process import Command, Process
from harness.sandbox import Sandbox
from harness.tools import CONFIGS, CONSUME, TOPICS, Tool, labelled_rows
from harness.topic import Topic, create_partition, create_topic, fresh_name
from harness.waiting import PATIENCE_SECONDS, wait_for, wait_for_value

GROUPS = Tool([PACELINE, "groups"])
QUICK_GROUPS = {"group.initial.rebalance.delay.ms": 0, "offsets.topic.num.partitions": 3}
HOUR_MS = 3_600_000


@pytest.fixture(scope="module")
def node() -> Iterator[Cluster]:
    with Sandbox() as sandbox:
        yield Cluster(sandbox, ONE_NODE, QUICK_GROUPS).start()


def rows_of(output: str) -> list[dict[str, str]]:
    """The lines of one table, by column title."""
    joined = re.sub(r" +\(", "(", output)  # The coordinator's column has a space in it.
    titles, *rows = [line.split() for line in joined.splitlines() if line] or [[]]
    return [dict(zip(titles, row, strict=True)) for row in rows]


def describe(cluster: Cluster, group: str, flags: str = "") -> list[dict[str, str]]:
    return rows_of(GROUPS.attempt(cluster.bootstrap, f"--describe --group {group} {flags}").stdout)


def column(cluster: Cluster, group: str, title: str, flags: str = "") -> list[str]:
    return [row[title] for row in describe(cluster, group, flags)]


def committed(cluster: Cluster, group: str) -> list[str]:
    return column(cluster, group, "CURRENT-OFFSET")


def reset(cluster: Cluster, group: str, flags: str) -> list[int]:
    output = GROUPS.succeed(cluster.bootstrap, f"--reset-offsets --group {group} {flags}")
    return [int(row["NEW-OFFSET"]) for row in rows_of(output)]


def filled_topic(cluster: Cluster, *sizes: int) -> Topic:
    topic = create_topic(cluster, partitions=len(sizes))
    for index, size in enumerate(sizes):
        topic.partition(index).write(*(f"{index}-{n}" for n in range(size)))
    return topic


def consume_command(topic: Topic, group: str) -> Command:
    flags = f"--bootstrap-server {topic.cluster.bootstrap} --topic {topic.name} --group {group}"
    return [PACELINE, "consume", *flags.split(), "--from-beginning"]


def follow(sandbox: Sandbox, topic: Topic, group: str) -> Process:
    return sandbox.spawn("consume", consume_command(topic, group))


def stop(consumer: Process, how: signal.Signals = signal.SIGTERM) -> None:
    consumer.end_with(how)
    assert consumer.await_exit() == 0, consumer.log()


def librdkafka_member(topic: Topic, group: str, settings: dict[str, str]) -> Consumer:
    consumer = Consumer(
        {
            "bootstrap.servers": topic.cluster.bootstrap,
            "group.id": group,
            "auto.offset.reset": "earliest",
            "enable.auto.commit": False,
            **settings,
        }
    )
    consumer.subscribe([topic.name])
    return consumer


def await_share(consumer: Consumer, size: int) -> set[int]:
    def share() -> set[int]:
        consumer.poll(0.05)
        return {partition.partition for partition in consumer.assignment()}

    return wait_for(f"a share of {size} partitions", share, lambda seen: len(seen) == size)


def assert_refused(result: subprocess.CompletedProcess[str], complaint: str) -> None:
    assert result.returncode in (1, 2)
    assert len(result.stderr.splitlines()) == 1, result.stderr
    assert complaint in result.stderr


def test_consume_commits_exactly_what_it_printed(node: Cluster) -> None:
    topic, group = filled_topic(node, 5), fresh_name()
    flags = f"--topic {topic.name} --group {group} --from-beginning --max-messages 2"

    assert CONSUME.succeed(node.bootstrap, flags).split() == ["0-0", "0-1"]
    assert CONSUME.succeed(node.bootstrap, flags).split() == ["0-2", "0-3"]

    assert [list(row.items()) for row in describe(node, group)] == [
        [
            ("GROUP", group),
            ("TOPIC", topic.name),
            ("PARTITION", "0"),
            ("CURRENT-OFFSET", "4"),
            ("LOG-END-OFFSET", "5"),
            ("LAG", "1"),
            ("CONSUMER-ID", "-"),
            ("HOST", "-"),
            ("CLIENT-ID", "-"),
        ]
    ]


def test_a_new_group_starts_at_the_end(node: Cluster, sandbox: Sandbox) -> None:
    topic, group = filled_topic(node, 3), fresh_name()
    consumer = sandbox.spawn("consume", consume_command(topic, group)[:-1])
    wait_for_value("the committed offset", lambda: committed(node, group), ["3"])

    topic.partition(0).write("new")
    wait_for_value("the output", consumer.printed_lines, ["new"])
    stop(consumer, signal.SIGINT)

    assert committed(node, group) == ["4"]
    assert column(node, group, "STATE", "--state") == ["Empty"]


def test_records_that_could_not_be_printed_are_not_committed(node: Cluster) -> None:
    topic, group = filled_topic(node, 3), fresh_name()
    with Path("/dev/full").open("w") as full:
        result = subprocess.run(
            consume_command(topic, group),
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
            timeout=PATIENCE_SECONDS,
            check=False,
        )

    assert_refused(result, "cannot write to standard output")
    assert committed(node, group) in ([], ["0"])


def test_two_consumers_share_a_topic_and_print_nothing_twice(
    node: Cluster, sandbox: Sandbox
) -> None:
    topic, group = filled_topic(node, 1, 1, 1), fresh_name()
    first = follow(sandbox, topic, group)
    wait_for_value("the output", lambda: len(first.printed_lines()), 3)
    second = follow(sandbox, topic, group)

    def shares() -> list[str]:
        return sorted(column(node, group, "CURRENT-ASSIGNMENT", "--members --verbose"))

    wait_for_value("the shares", shares, [f"{topic.name}:0,1", f"{topic.name}:2"])
    stop(first)
    for partition in topic.partitions():
        partition.write(f"{partition.index}-1")

    wait_for_value("the output", lambda: sorted(second.printed_lines()), ["0-1", "1-1", "2-1"])
    stop(second)


def test_a_group_takes_up_new_partitions(node: Cluster, sandbox: Sandbox) -> None:
    topic, group = filled_topic(node, 1), fresh_name()
    consumer = follow(sandbox, topic, group)
    wait_for_value("the output", consumer.printed_lines, ["0-0"])

    TOPICS.succeed(node.bootstrap, f"--alter --topic {topic.name} --partitions 2")

    wait_for_value("the committed offsets", lambda: committed(node, group), ["1", "0"])
    stop(consumer)


@pytest.mark.parametrize("leader", ["paceline", "librdkafka"])
def test_a_group_is_shared_with_librdkafka(node: Cluster, sandbox: Sandbox, leader: str) -> None:
    topic, group = filled_topic(node, 1, 1, 1, 1), fresh_name()
    if leader == "paceline":
        ours = follow(sandbox, topic, group)
        wait_for("the first records", ours.printed_lines)
    with closing(librdkafka_member(topic, group, {"heartbeat.interval.ms": "100"})) as theirs:
        if leader == "librdkafka":
            await_share(theirs, 4)
            ours = follow(sandbox, topic, group)
        rest = {0, 1, 2, 3} - await_share(theirs, 2)
        for partition in topic.partitions():
            partition.write(f"late-{partition.index}")

        wait_for_value(
            "our share of the new records",
            lambda: {line for line in ours.printed_lines() if line.startswith("late")},
            {f"late-{index}" for index in rest},
        )
        stop(ours)


def test_consume_outlives_its_coordinator(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, settings=QUICK_GROUPS).start()
    topic, group = create_partition(cluster, 1, 2, 3).topic, fresh_name()
    topic.partition(0).write("before")
    consumer = follow(sandbox, topic, group)
    wait_for_value("the committed offset", lambda: committed(cluster, group), ["1"])
    (coordinator,) = column(cluster, group, "COORDINATOR(ID)", "--state")
    (victim,) = [b.id for b in cluster.running_brokers if coordinator == f"{b.address}({b.id})"]

    cluster.kill(victim)
    topic.await_isr_without(victim)
    topic.partition(0).write("after")

    wait_for_value("the output", consumer.printed_lines, ["before", "after"])
    stop(consumer)
    assert committed(cluster, group) == ["2"]
    assert GROUPS.succeed(cluster.bootstrap, "--list").split() == [group]


def test_a_live_group_of_the_newer_protocol_is_shown_and_protected(node: Cluster) -> None:
    topic, group, server = filled_topic(node, 2, 2), fresh_name(), node.bootstrap
    settings = {"group.protocol": "consumer", "client.id": "till\n7", "group.instance.id": "east"}
    with closing(librdkafka_member(topic, group, settings)) as consumer:
        await_share(consumer, 2)
        wait_for_value("the state", lambda: column(node, group, "STATE", "--state"), ["Stable"])

        (member,) = describe(node, group, "--members --verbose")
        assert member["CURRENT-ASSIGNMENT"] == member["TARGET-ASSIGNMENT"] == f"{topic.name}:0,1"
        assert (member["GROUP-INSTANCE-ID"], member["#PARTITIONS"]) == ("east", "2")
        assert re.fullmatch(r"till\\\w+7", member["CLIENT-ID"])
        assert column(node, group, "GROUP-EPOCH", "--state --verbose") == [member["CURRENT-EPOCH"]]
        assert column(node, group, "CONSUMER-ID") == [member["CONSUMER-ID"]] * 2
        listed = rows_of(GROUPS.succeed(server, "--list --state --type consumer"))
        assert {"GROUP": group, "TYPE": "Consumer", "STATE": "Stable"} in listed
        assert group not in GROUPS.succeed(server, "--list --type classic")
        assert group not in GROUPS.succeed(server, "--list --state empty,dead")

        for flags, complaint in [
            ("--delete", "has active members"),
            ("--reset-offsets --all-topics --to-latest --execute", "has active members"),
            (f"--delete-offsets --topic {topic.name}", "GROUP_SUBSCRIBED_TO_TOPIC"),
        ]:
            assert_refused(GROUPS.attempt(server, f"--group {group} {flags}"), complaint)


def test_each_way_to_reset_offsets(node: Cluster) -> None:
    topic, group = create_topic(node, partitions=2), fresh_name()
    year_2020 = 1_577_836_800_000
    times = [year_2020, year_2020 + HOUR_MS, now_ms() - 2 * HOUR_MS, now_ms()]
    topic.configure({"retention.ms": "-1"})
    assert topic.partition(0).produce(batch_of(*"abcd", timestamps=times)).error_code == Error.NONE
    topic.partition(1).write("e", "f")
    assert reset(node, group, f"--topic {topic.name}:0 --to-offset 1 --execute") == [1]

    for flags, expected in {
        "--to-earliest": [0, 0],
        "--to-latest --dry-run": [4, 2],
        "--to-current": [1, 2],
        "--to-offset 3": [3, 2],
        "--to-datetime 2020-01-01T00:00:00.001": [1, 0],
        "--to-datetime 2020-01-01T01:00:00.000+01:00": [0, 0],
        "--to-datetime 2200-01-01T00:00:00.000Z": [4, 2],
        "--by-duration PT1H30M": [3, 0],
        "--by-duration P1D": [2, 0],
    }.items():
        assert reset(node, group, f"--topic {topic.name} {flags}") == expected, flags
    assert reset(node, group, "--all-topics --shift-by -9") == [0]
    assert committed(node, group) == ["1"]
    assert reset(node, group, "--all-topics --shift-by 2 --execute") == [3]
    assert committed(node, group) == ["3"]


@pytest.mark.parametrize("suffixes", [[""], ["", ',"odd"']], ids=["one group", "two groups"])
def test_exported_offsets_can_be_restored(
    node: Cluster, tmp_path: Path, suffixes: list[str]
) -> None:
    topic, groups = filled_topic(node, 3, 2), [fresh_name() + suffix for suffix in suffixes]
    command = "--reset-offsets " + " ".join(f"--group {group}" for group in groups)
    plan = tmp_path / "plan.csv"
    plan.write_text(
        GROUPS.succeed(node.bootstrap, f"{command} --topic {topic.name} --to-latest --export")
    )

    as_from_a_spreadsheet = (
        plan.read_text().replace(topic.name, f" {topic.name} ") + "other,orders,0,1\n"
    )
    plan.write_text(as_from_a_spreadsheet, encoding="utf-8-sig", newline="\r\n")

    result = GROUPS.attempt(node.bootstrap, f"{command} --from-file {plan} --execute")

    assert result.returncode == 0 and "group 'other' are ignored" in result.stderr

    assert [committed(node, group) for group in groups] == [["3", "2"]] * len(groups)


def test_offsets_and_groups_are_deleted(node: Cluster) -> None:
    topic, group, server = filled_topic(node, 1, 2), fresh_name(), node.bootstrap
    reset(node, group, f"--topic {topic.name} --to-latest --execute")
    assert group in GROUPS.succeed(server, "--describe --all-groups")

    GROUPS.succeed(server, f"--delete-offsets --group {group} --topic {topic.name}:0")
    assert committed(node, group) == ["2"]

    result = GROUPS.attempt(server, f"--delete --group absent --group {group}")
    assert_refused(result, "does not exist")
    assert group in result.stdout
    assert group not in GROUPS.succeed(server, "--list")


def test_bad_input_gets_one_line(node: Cluster, tmp_path: Path) -> None:
    name = filled_topic(node, 1).name
    (tmp_path / "short.csv").write_text(f"{name},0\n")
    (tmp_path / "beyond.csv").write_text(f"{name},7,0\n")
    resetting = "--reset-offsets --group nobody"

    for flags, complaint in {
        "--list --describe": "exactly one of --list",
        "--list --state asleep": "asleep",
        "--describe": "--group or --all-groups",
        "--describe --group nobody": "does not exist",
        "--describe --group nobody --state stable": "takes no value",
        "--describe --group nobody --members --offsets": "excludes",
        "--delete-offsets --group nobody": "--topic",
        f"{resetting} --to-latest": "--topic or --all-topics",
        f"{resetting} --all-topics --to-latest --to-earliest": "exactly one of --to-earliest",
        f"{resetting} --all-topics --to-latest --execute --dry-run": "excludes",
        f"{resetting} --all-topics --to-datetime 2025-02-30T00:00:00.000": "is not like",
        f"{resetting} --all-topics --by-duration 5m": "is not like",
        f"{resetting} --to-latest --topic {name}:0,": "is not like",
        f"{resetting} --to-latest --topic {name}:1": "has no partition 1",
        f"{resetting} --to-latest --topic absent": "does not exist",
        f"{resetting} --shift-by 1 --topic {name}": "no offset to shift",
        f"{resetting} --from-file {tmp_path}/absent.csv": "absent.csv",
        f"{resetting} --from-file {tmp_path}/short.csv": "TOPIC,PARTITION,OFFSET",
        f"{resetting} --from-file {tmp_path}/beyond.csv": "does not exist",
    }.items():
        assert_refused(GROUPS.attempt(node.bootstrap, flags), complaint)


def test_topics_can_leave_out_the_offsets_topic(node: Cluster) -> None:
    name = filled_topic(node, 1).name
    reset(node, fresh_name(), f"--topic {name} --to-latest --execute")

    everything = set(TOPICS.succeed(node.bootstrap, "--list").split())
    external = set(TOPICS.succeed(node.bootstrap, "--list --exclude-internal").split())

    assert everything - external == {"__consumer_offsets"}


def test_a_replica_being_added_is_not_counted_as_missing(cluster: Cluster) -> None:
    topic = create_partition(cluster, 1, 2).topic
    cluster.terminate(3)
    move = {"name": topic.name, "partitions": [{"partition_index": 0, "replicas": [1, 3]}]}
    reply = cluster.call("AlterPartitionReassignments", timeout_ms=10_000, topics=[move])
    assert admin.only(admin.only(reply.responses).partitions).error_code == Error.NONE
    server = cluster[1].address

    output = wait_for(
        "the new replica to be listed",
        lambda: TOPICS.succeed(server, f"--describe --topic {topic.name}"),
        lambda text: re.search(r"\tReplicas: [\d,]*3", text),
    )

    assert "\tAdding Replicas: 3\tRemoving Replicas: 2\t" in output
    assert labelled_rows(output)[0]["ReplicationFactor"] == "2"
    assert TOPICS.succeed(server, "--describe --under-replicated-partitions") == ""


def test_configs_shows_a_live_setting_of_one_broker(node: Cluster) -> None:
    setting = "leader.replication.throttled.rate=5000000"

    CONFIGS.succeed(node.bootstrap, f"--alter --broker 1 --add-config {setting}")

    wait_for(
        "the setting to be shown",
        lambda: CONFIGS.succeed(node.bootstrap, "--describe --broker 1"),
        lambda text: f"DYNAMIC_BROKER_CONFIG:{setting}" in text,
    )
    assert setting not in CONFIGS.succeed(node.bootstrap, "--describe --broker-defaults")
