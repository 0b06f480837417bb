"""Rolls clusters under load from an earlier build to this one, and back.

`scripts/test --upgrade` builds the earlier one and runs this file. Nothing else collects it.
"""

import os
from pathlib import Path

import pytest
from harness.cluster import THREE_COMBINED, THREE_CONTROLLERS, Cluster, Layout
from harness.operating import ask, command_for, operate
from harness.paths import PACELINE
from harness.process import run
from harness.sandbox import Sandbox
from harness.stream import Stream
from harness.topic import await_topic, create_topic
from harness.waiting import wait_for

EARLIER = Path(os.environ["EARLIER_PACELINE"])

# Each release then has to read the other's snapshots as well as its entries.
SETTINGS = {
    "metadata.log.max.records.between.snapshots": 10,
    "metadata.log.trailing.records": 2,
    "offsets.topic.num.partitions": 3,
    "group.initial.rebalance.delay.ms": 0,
}


class LoadedCluster:
    """A producer writes with acks=all throughout, and a group reads on after every restart."""

    def __init__(self, sandbox: Sandbox, layout: Layout, program: Path) -> None:
        self.cluster = Cluster(sandbox, layout, SETTINGS)
        for node in self.cluster.nodes.values():
            node.command = [program, *node.command[1:]]
        self.cluster.start()
        self.orders = create_topic(self.cluster, partitions=6, replication_factor=3)
        self._stream = Stream(self.orders)
        self._read: list[str] = []
        self._read_on()

    def roll(self, program: Path, *node_ids: int) -> None:
        for node_id in node_ids:
            self.cluster.terminate(node_id)
            self._stream.await_progress()
            node = self.cluster[node_id]
            node.command = [program, *node.command[1:]]
            self.cluster.start(node_id)
            self.orders.await_full_isr()
            await_topic(self.cluster, "__consumer_offsets")
            self._await_every_voter()
            self._read_on()

    def audit(self) -> None:
        written = self._stream.finish_and_audit()
        self.orders.await_identical_replicas()
        self._consume(sum(map(len, written)) - len(self._read))
        assert sorted(self._read) == sorted(value for values in written for value in values)

    def _read_on(self) -> None:
        self._stream.await_progress()
        self._consume(20)

    def _consume(self, count: int) -> None:
        flags = f"--topic {self.orders.name} --group audit --from-beginning --max-messages {count}"
        self._read += operate(self.cluster, f"consume {flags}").split()

    def _await_every_voter(self) -> None:
        asked = [{"topic_name": "__cluster_metadata", "partitions": [{"partition_index": 0}]}]

        def ends() -> list[int]:
            reply = self.cluster.call("DescribeQuorum", topics=asked)
            voters = [v for t in reply.topics for p in t.partitions for v in p.current_voters]
            return [voter.log_end_offset for voter in voters]

        wait_for("the voters' logs to match", ends, lambda e: len(e) == 3 and len(set(e)) == 1)


@pytest.mark.parametrize("layout", [THREE_COMBINED, THREE_CONTROLLERS], ids=["combined", "apart"])
def test_no_write_fails_or_is_lost_on_the_way_up_back_and_up_again(
    sandbox: Sandbox, layout: Layout
) -> None:
    loaded = LoadedCluster(sandbox, layout, EARLIER)
    cluster, order = loaded.cluster, list(dict.fromkeys(layout.controllers + layout.brokers))

    loaded.roll(PACELINE, *order)
    # Metadata that the earlier build may not know.
    thin = create_topic(cluster, partitions=3, replication_factor=1)
    operate(cluster, f"cluster rebalance --topic {thin.name} --replication-factor 3")
    operate(cluster, "cluster drain 2")
    assert ask(cluster, "explain")["events"]

    loaded.roll(EARLIER, *reversed(order))
    assert {len(state.isr) for state in thin.await_full_isr()} == {3}

    loaded.roll(PACELINE, *order)
    assert ask(cluster, "cluster status")["health"] == "healthy"
    loaded.audit()


def test_a_controller_that_missed_a_rebalances_plan_on_the_earlier_build_can_be_upgraded(
    sandbox: Sandbox,
) -> None:
    loaded = LoadedCluster(sandbox, THREE_CONTROLLERS, PACELINE)
    cluster = loaded.cluster
    standby = min({100, 101, 102} - {cluster.active_controller().id})
    loaded.roll(EARLIER, standby)
    thin = create_topic(cluster, partitions=3, replication_factor=1)
    operate(cluster, f"cluster rebalance --topic {thin.name} --replication-factor 3")
    # Enough entries for a snapshot, and each of them repeats the record of the rebalance.
    for _ in range(6):
        operate(cluster, "cluster drain 2")
        operate(cluster, "cluster undrain 2")

    loaded.roll(PACELINE, standby)

    loaded.audit()


def test_a_request_that_the_controller_may_not_know_costs_no_broker_its_session(
    sandbox: Sandbox,
) -> None:
    loaded = LoadedCluster(sandbox, THREE_CONTROLLERS, EARLIER)
    cluster = loaded.cluster
    loaded.roll(PACELINE, 1, 2, 3)
    create_topic(cluster)

    drain = run(command_for(cluster, "cluster drain 2"))

    logs = "".join(node.process.log() for node in cluster.nodes.values())
    assert "sent no heartbeat" not in logs
    assert drain.returncode == 0 or "too old for SetDrained" in logs
    loaded.audit()
