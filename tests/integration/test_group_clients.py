"""Real clients write and read as a group while its coordinator dies, and read compacted topics."""

from collections.abc import Iterator

import pytest
from harness import members
from harness.batches import batches_in
from harness.cluster import ONE_NODE, Cluster
from harness.members import GroupClient, Member, Record
from harness.sandbox import Sandbox
from harness.sparse_topic import create_sparse_topic
from harness.topic import Topic, await_topic, create_topic
from harness.waiting import wait_for
from harness.watched_group import WatchedGroup

SETTINGS = {
    "group.initial.rebalance.delay.ms": 0,
    "group.min.session.timeout.ms": 3000,
    "group.consumer.heartbeat.interval.ms": 200,
    "offsets.topic.num.partitions": 3,
    "log.cleaner.backoff.ms": 50,
}

ON_A_JVM = [members.JAVA_EAGER, members.JAVA_COOPERATIVE, members.JAVA_CONSUMER, members.SPRING]
OTHERS = [
    members.CONFLUENT_CLASSIC,
    members.CONFLUENT_CONSUMER,
    members.KAFKA_PYTHON,
    members.FRANZ_GO,
    members.SARAMA,
    members.KAFKAJS,
]
every_client = pytest.mark.parametrize(
    "client", [*(pytest.param(c, marks=pytest.mark.slow) for c in ON_A_JVM), *OTHERS], ids=str
)


def await_commits_of_new_records(group: WatchedGroup) -> list[int]:
    """Waits until the group has committed records that are not written yet, in every partition."""
    ends = [partition.high_watermark() for partition in group.topic.partitions()]
    return group.await_commits(
        f"beyond {ends}", lambda now: all(n > end + 5 for n, end in zip(now, ends, strict=True))
    )


def read_again(records: list[Record], committed: list[int]) -> list[Record]:
    return [record for record in records if record.offset < committed[record.partition]]


@every_client
def test_a_group_outlives_a_leader_that_is_its_coordinator(
    sandbox: Sandbox, client: GroupClient
) -> None:
    cluster = Cluster(sandbox, settings=SETTINGS).start()
    # Every broker leads a partition, whichever turns out to coordinate.
    orders = create_topic(cluster, assignment=[[1, 2, 3], [2, 3, 1], [3, 1, 2]])
    group = WatchedGroup("billing", orders)
    first = Member(client, group, writing=True)
    await_topic(cluster, "__consumer_offsets")
    before_kill = await_commits_of_new_records(group)
    read_before_kill = len(first.read())

    victim = group.coordinator()
    assert victim.id in {state.leader for state in orders.states()}
    cluster.kill(victim.id)
    orders.await_isr_without(victim.id)
    inherited = group.await_commits("on its new coordinator", lambda _: True)
    assert all(new >= old for old, new in zip(before_kill, inherited, strict=True)), inherited
    after_kill = await_commits_of_new_records(group)

    second = Member(client, group)
    assert group.await_stable(client.protocol, members=2) == client.assignor
    wait_for("the second member to be given records", second.read)
    first.leave()
    # Only the second member is left to read these.
    for partition in orders.partitions():
        partition.write("last")
    logs = [partition.read() for partition in orders.partitions()]
    group.await_commits("at the end", lambda now: now == [len(log) for log in logs])
    second.leave()

    stored = {Record(p, *entry) for p, log in enumerate(logs) for entry in enumerate(log)}
    numbers = range(len(first.written()))
    assert set(first.written()) == {Record(n % 3, n // 3, str(n)) for n in numbers}
    assert set(first.written()) == {record for record in stored if record.value != "last"}
    assert set(first.read() + second.read()) == stored
    assert read_again(first.read()[read_before_kill:], before_kill) == []
    assert read_again(second.read(), after_kill) == []


@pytest.fixture(scope="module")
def sparse() -> Iterator[tuple[Topic, dict[int, str]]]:
    with Sandbox() as sandbox:
        topic, survivors = create_sparse_topic(Cluster(sandbox, ONE_NODE, SETTINGS).start())
        first, second, *_ = batches_in(topic.cluster[1].stored_bytes(topic.name))
        assert (first.base_offset, first.count) == (0, 0) and second.base_offset > 100
        yield topic, survivors


@every_client
def test_a_compacted_topic_yields_exactly_its_survivors(
    sparse: tuple[Topic, dict[int, str]], client: GroupClient
) -> None:
    topic, survivors = sparse
    group = WatchedGroup(client.name, topic)

    reader = Member(client, group)
    try:
        group.await_commits("at the end", lambda now: now == [max(survivors) + 1])
    finally:
        reader.leave()

    assert reader.read() == [Record(0, offset, value) for offset, value in survivors.items()]
