"""Each library's transactional producer, read back by its own `read_committed` consumer."""

import re
from dataclasses import dataclass

import pytest
from harness.admin import only
from harness.clients import FRANZ_GO, JAVA, LIBRDKAFKA, Client
from harness.cluster import SEPARATE_CONTROLLER, Cluster
from harness.sandbox import Sandbox
from harness.topic import Topic, await_topic, create_partition, create_topic
from harness.watched_group import WatchedGroup

INTERNAL = ("__consumer_offsets", "__transaction_state")
SETTINGS = {
    "group.initial.rebalance.delay.ms": 0,
    "offsets.topic.num.partitions": 3,
    "transaction.state.log.num.partitions": 3,
}


@dataclass(frozen=True)
class Setup:
    client: Client
    cluster: Cluster
    has_an_epoch_per_transaction: bool

    def create_topic(self) -> Topic:
        return create_topic(self.cluster, assignment=[[1, 2, 3], [2, 3, 1], [3, 1, 2]])

    def create_source(self, *values: str) -> Topic:
        source = create_partition(self.cluster, 1, 2, 3)
        source.write(*values)
        return source.topic

    def epoch_of(self, name: str) -> int:
        found = self.cluster.call("FindCoordinator", key_type=1, coordinator_keys=[name])
        coordinator = self.cluster[only(found.coordinators).node_id]
        reply = coordinator.call("DescribeTransactions", transactional_ids=[name])
        return only(reply.transaction_states).producer_epoch


@pytest.fixture(
    params=[
        pytest.param((JAVA, {}, True), id="java", marks=pytest.mark.slow),
        pytest.param(
            (JAVA, {"transaction.version": 1}, False), id="java-version-1", marks=pytest.mark.slow
        ),
        pytest.param((LIBRDKAFKA, {}, False), id="librdkafka"),
        pytest.param((FRANZ_GO, {}, True), id="franz-go"),
    ]
)
def setup(request: pytest.FixtureRequest, sandbox: Sandbox) -> Setup:
    client, settings, has_an_epoch_per_transaction = request.param
    cluster = Cluster(sandbox, SEPARATE_CONTROLLER, SETTINGS | settings).start()
    return Setup(client, cluster, has_an_epoch_per_transaction)


def to_each_partition(value: str) -> list[str]:
    return [f"write {partition} {value}" for partition in range(3)]


def test_only_committed_records_show_and_a_new_instance_fences_the_old(setup: Setup) -> None:
    topic = setup.create_topic()
    reader = setup.client.follow_committed(topic)
    old, new = (setup.client.transact(topic, "till") for _ in range(2))
    old.do("init", "begin", *to_each_partition("first"), "commit")
    old.do("begin", *to_each_partition("aborted"), "abort")
    old.do("begin", *to_each_partition("second"), "commit")
    reader.await_exactly([["first", "second"]] * 3)
    assert setup.epoch_of("till") == (3 if setup.has_an_epoch_per_transaction else 0)

    old.do("begin", *to_each_partition("overtaken"))
    new.do("init", "begin", *to_each_partition("third"))
    assert re.match(r"(?i)refused .*(fenced|epoch)", old.attempt("commit"))
    new.do("commit")

    reader.await_exactly([["first", "second", "third"]] * 3)


def test_records_and_offsets_end_together_while_each_broker_is_killed(setup: Setup) -> None:
    cluster, topic = setup.cluster, setup.create_topic()
    source = setup.create_source("a", "b", "c")
    group = WatchedGroup("till", source)
    reader = setup.client.follow_committed(topic)
    till = setup.client.transact(topic, "till", source)
    till.do("init", "begin", "copy", "commit")
    group.await_commits("past a", lambda offsets: offsets == [1])
    topics = [topic, source, *(await_topic(cluster, name) for name in INTERNAL)]

    # Between them, the kills hit every leader and both coordinators.
    for broker, ending, committed in ((1, "commit", 2), (2, "abort", 2), (3, "commit", 3)):
        till.do("begin", "copy", *to_each_partition(f"before-{broker}"))
        cluster.kill(broker)
        till.do(*to_each_partition(f"after-{broker}"), ending)
        group.await_commits(f"at {committed}", lambda offsets, at=committed: offsets == [at])
        cluster.start(broker)
        for each in topics:
            each.await_full_isr()

    written = ["before-1", "after-1", "before-3", "after-3"]
    reader.await_exactly([["a", "b", *written[:2], "c", *written[2:]], written, written])
