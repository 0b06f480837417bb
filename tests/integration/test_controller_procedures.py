"""The procedures of docs/controllers.md, step by step."""

import json
import shutil
import subprocess
from pathlib import Path
from typing import Any

import pytest
from harness import admin
from harness.cluster import ONE_NODE, THREE_COMBINED, THREE_CONTROLLERS, Cluster
from harness.node import Node
from harness.paths import PACELINE
from harness.process import output_of, run
from harness.sandbox import Sandbox
from harness.stream import Stream
from harness.tools import CONSUME, Tool
from harness.topic import create_partition, create_topic
from harness.waiting import wait_for, wait_for_value


def attempt(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return run([PACELINE, "controllers", *arguments])


def controllers(*arguments: str | Path) -> Any:
    return json.loads(output_of([PACELINE, "controllers", *arguments, "--json"]))


def await_vote(node: Node) -> None:
    def votes() -> bool:
        stored = controllers("inspect", node.properties_file)
        return stored["state"] == "voter" and stored["metadata"] is not None

    wait_for(f"{node} to hold the metadata and vote", votes)


def survey(cluster: Cluster, *brokers: int) -> list[str | Path]:
    flags: list[str | Path] = []
    for broker in brokers:
        path = cluster.sandbox.directory / f"{broker}.survey"
        assert controllers("survey", cluster[broker].properties_file, "--to", path)["replicas"] > 0
        flags += ["--survey", path]
    return flags


def assert_one_line(result: subprocess.CompletedProcess[str], complaint: str) -> None:
    assert (result.returncode, result.stdout) == (1, "")
    (line,) = result.stderr.splitlines()
    assert complaint in line


def test_a_dead_controller_is_replaced_at_another_address(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, THREE_CONTROLLERS).start()
    orders = create_topic(cluster, partitions=2, replication_factor=3)
    stream = Stream(orders)
    dead = cluster.active_controller()
    others = [n for n in cluster.layout.controllers if n != dead.id]
    cluster.kill(dead.id)
    shutil.rmtree(dead.data_dir)

    cluster.nodes[dead.id] = new = Node(sandbox, dead.id, broker=False, controller=True)
    voters = ",".join(f"{n}@{cluster[n].controller_address}" for n in cluster.layout.controllers)
    for node in cluster.nodes.values():
        node.configure({"controller.quorum.voters": voters})
    new.launch()
    for other in others:
        cluster.terminate(other)
        cluster.start(other)
    await_vote(new)
    for broker in cluster.layout.brokers:
        cluster.terminate(broker)
        cluster.start(broker)
        orders.await_full_isr()

    cluster.kill(others[0])
    orders.configure({"retention.ms": 86_400_000})
    stream.await_progress()
    stream.finish_and_audit()


def test_one_voter_grows_to_three_under_load(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, THREE_CONTROLLERS)
    first = cluster[100]
    three = {"controller.quorum.voters": first.settings["controller.quorum.voters"]}
    for n in (1, 2, 3, 100):
        cluster[n].configure({"controller.quorum.voters": f"100@{first.controller_address}"})
    cluster.start(1, 2, 3, 100)
    orders = create_topic(cluster, partitions=2, replication_factor=3)
    stream = Stream(orders)
    assert_one_line(attempt("grow", first.properties_file), "is locked by another process")

    cluster.terminate(100)
    assert_one_line(attempt("grow", first.properties_file), "name all the new voters")
    first.configure(three)
    assert attempt("reset", first.properties_file).returncode == 3
    assert not controllers("grow", first.properties_file, "--dry-run")["changed"]
    assert controllers("inspect", first.properties_file)["voters"] == [100]
    assert controllers("grow", first.properties_file)["metadata"]["generation"] == 1
    stream.await_progress()
    cluster.start(100, 101, 102)
    for n in (100, 101, 102):
        await_vote(cluster[n])
    for broker in (1, 2, 3):
        cluster[broker].configure(three)
        cluster.terminate(broker)
        cluster.start(broker)
        orders.await_full_isr()

    cluster.kill(100)
    assert_one_line(attempt("grow", first.properties_file), "only a quorum of one can grow")
    orders.configure({"retention.ms": 86_400_000})
    stream.await_progress()
    stream.finish_and_audit()
    orders.await_identical_replicas()


def test_brokers_of_a_combined_node_become_its_fellow_voters(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, THREE_COMBINED)
    final = {n: dict(cluster[n].settings) for n in (1, 2, 3)}
    for node in cluster.nodes.values():
        node.configure({"controller.quorum.voters": f"1@{cluster[1].controller_address}"})
    for node in (cluster[2], cluster[3]):
        node.configure({"process.roles": "broker", "listeners": f"PLAINTEXT://{node.address}"})
    orders = create_partition(cluster.start(), 1, 2, 3)
    orders.write("kept")

    cluster.terminate(1, 2, 3)
    for n, settings in final.items():
        cluster[n].configure(settings)
    controllers("grow", cluster[1].properties_file)
    cluster.start()
    orders.topic.await_full_isr()
    cluster.kill(1)

    orders.topic.await_isr_without(1)
    orders.write("new")
    assert orders.read() == ["kept", "new"]


def test_a_lone_node_that_was_started_without_its_log_is_restored(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, ONE_NODE).start()
    node, orders = cluster[1], create_partition(cluster, 1)
    orders.write("kept")
    cluster.kill(1)
    (node.data_dir / "quorum").unlink()
    assert "belongs to cluster" in run(node.command).stderr

    restored = controllers("restore", node.properties_file, *survey(cluster, 1))
    cluster.start()

    assert "There is no backup" in restored["notes"][0]
    orders.topic.await_full_isr()
    assert orders.read() == ["kept"]


def test_an_old_backup_is_restored_without_losing_what_came_after_it(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, settings={"group.initial.rebalance.delay.ms": 0}).start()
    controller, backup = cluster[100], sandbox.directory / "metadata.backup"
    orders = create_partition(cluster, 1, 2, 3, config={"retention.ms": 86_400_000})
    orders.write("before the backup")
    assert controllers("backup", controller.properties_file, "--to", backup)["metadata"]["topics"]
    cluster.terminate(1)
    old_epoch = orders.await_state(isr={2, 3}).leader_epoch
    orders.write("unknown to broker 1")
    later = create_partition(cluster, 3, 2)
    later.write("first", "second")
    next_record = f"--topic {later.topic.name} --group g --from-beginning --max-messages 1"
    assert CONSUME.succeed(cluster.bootstrap, next_record) == "first\n"
    old_producer = cluster.call("InitProducerId", transactional_id=None).producer_id

    cluster.kill(100)
    shutil.rmtree(controller.data_dir)
    assert_one_line(attempt("survey", cluster[2].properties_file, "--to", backup), "is locked")
    cluster.terminate(2, 3)
    restore = ["restore", controller.properties_file, "--from", backup]
    refused = attempt(*restore, *survey(cluster, 1, 2))
    assert refused.returncode == 3
    assert "RISK: Broker 3 has not been surveyed" in refused.stdout
    restore += survey(cluster, 1, 2, 3)
    assert controllers(*restore, "--dry-run")["risks"] == []
    assert not controller.data_dir.exists()
    assert controllers(*restore)["changed"]
    cluster.start(100, 1)
    assert orders.state().leader == -1
    cluster.start(2, 3)

    assert orders.topic.await_full_isr()[0].leader_epoch > old_epoch
    orders.write("after the restore")
    assert orders.read() == ["before the backup", "unknown to broker 1", "after the restore"]
    orders.topic.await_identical_replicas()
    explain = f"--topic {orders.topic.name} --partition 0"
    story = Tool([PACELINE, "explain"]).succeed(cluster.bootstrap, explain)
    assert "the metadata was restored" in story
    orders.topic.await_setting("retention.ms", "86400000", admin.Source.TOPIC)
    later.topic.await_full_isr()
    later.topic.await_setting("retention.ms", "-1", admin.Source.TOPIC)
    assert CONSUME.succeed(cluster.bootstrap, next_record) == "second\n"
    assert cluster.call("InitProducerId", transactional_id=None).producer_id > old_producer + 1000


def test_combined_nodes_restore_the_metadata_that_their_brokers_still_hold(
    sandbox: Sandbox,
) -> None:
    cluster = Cluster(sandbox, THREE_COMBINED).start()
    backup = sandbox.directory / "metadata.backup"
    orders = create_partition(cluster, 2, 3, 1, config={"retention.ms": 86_400_000})
    orders.write("kept")
    cluster.kill(2, 3)
    (cluster[2].data_dir / "quorum").unlink()
    (cluster[3].data_dir / "quorum").write_text("rotten")

    controllers("backup", "--bootstrap-server", cluster.bootstrap, "--to", backup)
    cluster.terminate(1)
    controllers("restore", cluster[3].properties_file, "--from", backup, *survey(cluster, 1, 2, 3))
    assert Path(controllers("reset", cluster[1].properties_file)["old_log"]).exists()
    assert not controllers("reset", cluster[2].properties_file)["changed"]
    cluster.start()

    orders.topic.await_full_isr()
    orders.write("new")
    wait_for_value("the records", orders.read, ["kept", "new"])
    orders.topic.await_setting("retention.ms", "86400000", admin.Source.TOPIC)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("backup {node} --to {node}", "is not a usable backup"),
        ("backup {node} --to {data}/identity", "is not a backup; it is left as it is"),
        ("backup --to {data}/new", "give a controller's FILE"),
        ("backup {node} --override log.dirs={data}/absent --to {data}/new", "holds no metadata"),
        ("survey {node} --override log.dirs={data}/absent --to {data}/new", "has ever used"),
        ("restore {node} --survey {data}/absent", "No such file"),
        ("reset {node}", "is locked by another process"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(
    shared_node: Cluster, arguments: str, complaint: str
) -> None:
    node = shared_node[1]
    names = sorted(node.data_dir.iterdir())
    words = arguments.format(node=node.properties_file, data=node.data_dir).split()

    assert_one_line(attempt(*words), complaint)

    assert sorted(node.data_dir.iterdir()) == names


def test_a_backup_does_not_replace_another_clusters(shared_node: Cluster, sandbox: Sandbox) -> None:
    backup = sandbox.directory / "metadata.backup"
    for _ in range(2):
        controllers("backup", shared_node[1].properties_file, "--to", backup)
    other = Cluster(sandbox, ONE_NODE).start()

    assert_one_line(attempt("backup", other[1].properties_file, "--to", backup), "another cluster")
