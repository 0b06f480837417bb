"""`--json` of the commands that follow Kafka's scripts."""

import json
import subprocess
from collections.abc import Iterator
from typing import Any

import pytest
from harness.cluster import ONE_NODE, Cluster
from harness.paths import PACELINE
from harness.process import tied_to_this_process
from harness.sandbox import Sandbox
from harness.tools import CONFIGS, CONSUME, PRODUCE, TOPICS, Tool
from harness.topic import await_topic, create_partition, fresh_name
from harness.waiting import PATIENCE_SECONDS

GROUPS = Tool([PACELINE, "groups"])


@pytest.fixture(scope="module")
def node() -> Iterator[Cluster]:
    settings = {"group.initial.rebalance.delay.ms": 0, "offsets.topic.num.partitions": 1}
    with Sandbox() as sandbox:
        yield Cluster(sandbox, ONE_NODE, settings).start()


def ask(tool: Tool, cluster: Cluster, flags: str, stdin: str = "") -> Any:
    return json.loads(tool.succeed(cluster.bootstrap, f"{flags} --json", stdin))


def test_topics(node: Cluster) -> None:
    name = fresh_name()
    create = f"--create --topic {name} --config retention.ms=3600000 --if-not-exists"
    assert ask(TOPICS, node, create) == {"created": [name]}
    assert ask(TOPICS, node, create) == {"created": []}
    assert ask(TOPICS, node, f"--alter --topic {name} --partitions 2") == {"altered": [name]}
    await_topic(node, name).await_states("2 partitions", lambda states: len(states) == 2)
    assert name in ask(TOPICS, node, "--list")["topics"]

    (topic,) = ask(TOPICS, node, f"--describe --topic {name}")["topics"]

    assert (topic["name"], topic["partition_count"], topic["replication_factor"]) == (name, 2, 1)
    assert (topic["min_isr"], topic["configs"]["retention.ms"]) == (1, "3600000")
    shown = [(p["partition"], p["leader"], p["replicas"], p["isr"]) for p in topic["partitions"]]
    assert shown == [(0, 1, [1], [1]), (1, 1, [1], [1])]
    assert ask(TOPICS, node, "--describe --under-replicated-partitions") == {"topics": []}
    assert ask(TOPICS, node, f"--delete --topic {name}") == {"deleted": [name]}
    assert ask(TOPICS, node, "--delete --topic absent --if-exists") == {"deleted": []}


def test_configs(node: Cluster) -> None:
    name = create_partition(node, 1, config={"segment.ms": 60_000}).topic.name
    change = "--add-config retention.ms=7200000 --delete-config segment.ms"

    altered = ask(CONFIGS, node, f"--alter --topic {name} {change}")
    (entity,) = ask(CONFIGS, node, f"--describe --topic {name}")["entities"]
    brokers = ask(CONFIGS, node, "--describe --entity-type brokers")["entities"]

    assert (altered["set"], altered["deleted"]) == ({"retention.ms": "7200000"}, ["segment.ms"])
    assert (entity["type"], entity["name"]) == ("topic", name)
    shown = [(c["name"], c["value"], c["source"]) for c in entity["configs"]]
    assert shown == [("retention.ms", "7200000", "DYNAMIC_TOPIC_CONFIG")]
    assert [broker["name"] for broker in brokers] == ["1", None]


def test_produce_and_consume_keep_every_byte(node: Cluster) -> None:
    name = create_partition(node, 1).topic.name
    flags = f"--bootstrap-server {node.bootstrap} --topic {name} --property parse.key=true --json"
    produced = subprocess.run(
        tied_to_this_process([*PRODUCE.program, *flags.split()]),
        input='k\t"grüße"\\ \x1b\n'.encode() + b"\xff\t\xc3\x28\n",
        capture_output=True,
        check=True,
        timeout=PATIENCE_SECONDS,
    )
    printed = CONSUME.succeed(
        node.bootstrap, f"--topic {name} --from-beginning --max-messages 2 --json"
    )

    assert json.loads(produced.stdout) == {
        "topic": name,
        "sent": 2,
        "failed": 0,
        "in_doubt": 0,
        "partitions": [{"partition": 0, "acknowledged": 2, "first_offset": 0, "last_offset": 1}],
    }
    text, binary = map(json.loads, printed.splitlines())
    assert (text["offset"], text["key"], text["value"]) == (0, "k", '"grüße"\\ \x1b')
    assert (binary["offset"], binary["key_hex"], binary["value_hex"]) == (1, "ff", "c328")


def test_groups(node: Cluster) -> None:
    orders, group = create_partition(node, 1), fresh_name()
    name = orders.topic.name
    orders.write("a", "b", "c")
    CONSUME.succeed(
        node.bootstrap, f"--topic {name} --group {group} --from-beginning --max-messages 1"
    )

    assert {"id": group, "type": "Classic", "state": "Empty"} in ask(GROUPS, node, "--list")[
        "groups"
    ]
    (described,) = ask(GROUPS, node, f"--describe --group {group}")["groups"]
    assert (described["id"], described["coordinator"], described["members"]) == (group, 1, [])
    shown = [
        (o["topic"], o["committed"], o["high_watermark"], o["lag"]) for o in described["offsets"]
    ]
    assert shown == [(name, 1, 3, 2)]
    reset = f"--reset-offsets --group {group} --topic {name} --to-latest --execute"
    assert ask(GROUPS, node, reset) == {
        "executed": True,
        "offsets": [{"group": group, "topic": name, "partition": 0, "offset": 3}],
    }
    partly = GROUPS.attempt(node.bootstrap, f"--delete --group {group} --group absent --json")
    assert (partly.returncode, json.loads(partly.stdout)) == (1, {"deleted": [group]})
    assert "absent" in partly.stderr


def test_groups_deletes_offsets(node: Cluster) -> None:
    name, group = create_partition(node, 1).topic.name, fresh_name()
    ask(GROUPS, node, f"--reset-offsets --group {group} --topic {name} --to-earliest --execute")

    deleted = ask(GROUPS, node, f"--delete-offsets --group {group} --topic {name}")

    assert deleted["partitions"] == [{"topic": name, "partition": 0, "error": None}]
