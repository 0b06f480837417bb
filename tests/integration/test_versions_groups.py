"""Every version of the requests about groups, with a different value in each field checked."""

import itertools
from collections.abc import Iterator
from typing import Any

import pytest
from harness.admin import only
from harness.apis import SERVED
from harness.cluster import ONE_NODE, Cluster
from harness.errors import Error
from harness.ports import HOST
from harness.sandbox import Sandbox
from harness.topic import Topic, create_topic
from harness.waiting import wait_for
from harness.wire import Struct

SETTINGS = {"group.initial.rebalance.delay.ms": 0, "offsets.topic.num.partitions": 1}
JOIN = {
    "session_timeout_ms": 60_000,
    "rebalance_timeout_ms": 90_000,
    "protocol_type": "workers",
    "protocols": [{"name": "range", "metadata": b"wants"}],
}

_group_numbers = itertools.count(1)


@pytest.fixture(scope="module")
def orders() -> Iterator[Topic]:
    """On a node whose coordinator is ready."""
    with Sandbox() as sandbox:
        cluster = Cluster(sandbox, ONE_NODE, SETTINGS).start()
        wait_for(
            "the coordinator",
            lambda: [
                only(cluster.call("FindCoordinator", coordinator_keys=["any"]).coordinators),
                only(cluster.call("OffsetFetch", groups=[{"group_id": "any"}]).groups),
            ],
            lambda answers: all(answer.error_code == Error.NONE for answer in answers),
        )
        yield create_topic(cluster, partitions=3, replication_factor=1)


@pytest.fixture
def node(orders: Topic) -> Cluster:
    return orders.cluster


@pytest.fixture
def group() -> str:
    return f"billing{next(_group_numbers)}"


def join(node: Cluster, group: str) -> dict[str, Any]:
    """Returns the fields by which the group's only member names itself."""
    joined = node.call("JoinGroup", group_id=group, group_instance_id="host", **JOIN)
    assert joined.error_code == Error.NONE
    return {"group_id": group, "member_id": joined.member_id, "generation_id": joined.generation_id}


def sync(node: Cluster, member: dict[str, Any], version: int | None = None) -> Struct:
    assignments = [{"member_id": member["member_id"], "assignment": b"gets"}]
    protocol = {"protocol_type": "workers", "protocol_name": "range"}
    return node.call("SyncGroup", version, **member, **protocol, assignments=assignments)


def commit(orders: Topic, group: str, version: int | None = None) -> Struct:
    entry = {
        "partition_index": 2,
        "committed_offset": 41,
        "committed_leader_epoch": 7,
        "committed_metadata": "note",
    }
    topics = [{"name": orders.name, "topic_id": orders.id, "partitions": [entry]}]
    return only(orders.cluster.call("OffsetCommit", version, group_id=group, topics=topics).topics)


def committed(orders: Topic, group: str, version: int = SERVED["OffsetFetch"][-1]) -> Struct:
    asked = {"name": orders.name, "partition_indexes": [2]}
    groups = [{"group_id": group, "topics": [{**asked, "topic_id": orders.id}]}]
    reply = orders.cluster.call(
        "OffsetFetch", version, group_id=group, topics=[asked], groups=groups
    )
    topic = only((only(reply.groups) if version >= 8 else reply).topics)
    assert topic.topic_id == orders.id if version >= 10 else topic.name == orders.name
    return only(topic.partitions)


def subscribe(orders: Topic, group: str, version: int | None = None) -> Struct:
    return orders.cluster.call(
        "ConsumerGroupHeartbeat",
        version,
        group_id=group,
        member_id="ann",
        instance_id="host",
        rack_id="rack",
        rebalance_timeout_ms=90_000,
        subscribed_topic_names=[orders.name],
        topic_partitions=[],
    )


@pytest.mark.parametrize("version", SERVED["FindCoordinator"])
def test_find_coordinator(node: Cluster, group: str, version: int) -> None:
    answer = node.call("FindCoordinator", version, key=group, coordinator_keys=[group])

    if version >= 4:
        answer = only(answer.coordinators)
        assert answer.key == group
    assert (answer.error_code, answer.node_id) == (Error.NONE, 1)
    assert (answer.host, answer.port) == (HOST, node[1].port)


@pytest.mark.parametrize("version", SERVED["JoinGroup"])
def test_join_group(node: Cluster, group: str, version: int) -> None:
    joined = node.call("JoinGroup", version, group_id=group, **JOIN)
    if version >= 4:
        assert joined.error_code == Error.MEMBER_ID_REQUIRED
        joined = node.call("JoinGroup", version, group_id=group, member_id=joined.member_id, **JOIN)

    assert (joined.error_code, joined.generation_id) == (Error.NONE, 1)
    member = only(joined.members)
    assert joined.leader == joined.member_id == member.member_id != ""
    assert (joined.protocol_name, member.metadata) == ("range", b"wants")
    if version >= 7:
        assert joined.protocol_type == "workers"


@pytest.mark.parametrize("version", SERVED["SyncGroup"])
def test_sync_group(node: Cluster, group: str, version: int) -> None:
    synced = sync(node, join(node, group), version)

    assert (synced.error_code, synced.assignment) == (Error.NONE, b"gets")
    if version >= 5:
        assert (synced.protocol_type, synced.protocol_name) == ("workers", "range")


@pytest.mark.parametrize("version", SERVED["Heartbeat"])
def test_heartbeat(node: Cluster, group: str, version: int) -> None:
    member = join(node, group)

    def beat(**fields: Any) -> Error:
        return node.call("Heartbeat", version, **member | fields).error_code

    assert (beat(), beat(generation_id=9)) == (Error.NONE, Error.ILLEGAL_GENERATION)
    if version >= 3:
        assert beat(group_instance_id="host", member_id="other") == Error.FENCED_INSTANCE_ID


@pytest.mark.parametrize("version", SERVED["LeaveGroup"])
def test_leave_group(node: Cluster, group: str, version: int) -> None:
    member = join(node, group)
    who = {"member_id": member["member_id"], "group_instance_id": "host"}

    left = node.call(
        "LeaveGroup", version, group_id=group, member_id=who["member_id"], members=[who]
    )

    assert left.error_code == Error.NONE
    if version >= 3:
        assert vars(only(left.members)) == {**who, "error_code": Error.NONE}
    assert node.call("Heartbeat", **member).error_code == Error.UNKNOWN_MEMBER_ID


@pytest.mark.parametrize("version", SERVED["DescribeGroups"])
def test_describe_groups(node: Cluster, group: str, version: int) -> None:
    joined = join(node, group)
    sync(node, joined)

    found, absent = node.call("DescribeGroups", version, groups=[group, "nobody"]).groups

    assert (found.error_code, found.group_id, found.group_state) == (Error.NONE, group, "Stable")
    assert (found.protocol_type, found.protocol_data) == ("workers", "range")
    member = only(found.members)
    assert (member.member_id, member.client_id) == (joined["member_id"], "tests")
    assert (member.member_metadata, member.member_assignment) == (b"wants", b"gets")
    if version >= 4:
        assert member.group_instance_id == "host"
    assert absent.error_code == (Error.GROUP_ID_NOT_FOUND if version >= 6 else Error.NONE)


@pytest.mark.parametrize("version", SERVED["ListGroups"])
def test_list_groups(node: Cluster, group: str, version: int) -> None:
    sync(node, join(node, group))

    reply = node.call("ListGroups", version, states_filter=["Stable"], types_filter=["classic"])

    listed = only([entry for entry in reply.groups if entry.group_id == group])
    assert (reply.error_code, listed.protocol_type) == (Error.NONE, "workers")
    if version >= 4:
        assert listed.group_state == "Stable"
    if version >= 5:
        assert listed.group_type == "classic"


@pytest.mark.parametrize("version", SERVED["DeleteGroups"])
def test_delete_groups(orders: Topic, node: Cluster, group: str, version: int) -> None:
    commit(orders, group)

    deleted, again = (
        only(node.call("DeleteGroups", version, groups_names=[group]).results) for _ in range(2)
    )

    assert (deleted.group_id, deleted.error_code) == (group, Error.NONE)
    assert again.error_code == Error.GROUP_ID_NOT_FOUND


@pytest.mark.parametrize("version", SERVED["OffsetCommit"])
def test_offset_commit(orders: Topic, group: str, version: int) -> None:
    topic = commit(orders, group, version)

    assert topic.topic_id == orders.id if version >= 10 else topic.name == orders.name
    assert vars(only(topic.partitions)) == {"partition_index": 2, "error_code": Error.NONE}
    stored = committed(orders, group)
    assert (stored.committed_offset, stored.metadata) == (41, "note")
    assert stored.committed_leader_epoch == (7 if version >= 6 else -1)


@pytest.mark.parametrize("version", SERVED["OffsetFetch"])
def test_offset_fetch(orders: Topic, group: str, version: int) -> None:
    commit(orders, group)

    stored = committed(orders, group, version)

    assert (stored.partition_index, stored.error_code) == (2, Error.NONE)
    assert (stored.committed_offset, stored.metadata) == (41, "note")
    if version >= 5:
        assert stored.committed_leader_epoch == 7


def test_offset_delete(orders: Topic, node: Cluster, group: str) -> None:
    commit(orders, group)
    topics = [{"name": orders.name, "partitions": [{"partition_index": 2}]}]

    reply = node.call("OffsetDelete", group_id=group, topics=topics)

    assert reply.error_code == only(only(reply.topics).partitions).error_code == Error.NONE
    assert committed(orders, group).committed_offset == -1


@pytest.mark.parametrize("version", SERVED["ConsumerGroupHeartbeat"])
def test_consumer_group_heartbeat(orders: Topic, group: str, version: int) -> None:
    reply = subscribe(orders, group, version)

    assert (reply.error_code, reply.member_id) == (Error.NONE, "ann")
    assert 0 < reply.member_epoch < reply.heartbeat_interval_ms == 5000
    assigned = only(reply.assignment.topic_partitions)
    assert (assigned.topic_id, sorted(assigned.partitions)) == (orders.id, [0, 1, 2])


@pytest.mark.parametrize("version", SERVED["ConsumerGroupDescribe"])
def test_consumer_group_describe(orders: Topic, node: Cluster, group: str, version: int) -> None:
    epoch = subscribe(orders, group).member_epoch

    found = only(node.call("ConsumerGroupDescribe", version, group_ids=[group]).groups)

    assert (found.group_id, found.group_state, found.assignor_name) == (group, "Stable", "uniform")
    member = only(found.members)
    assert found.group_epoch == found.assignment_epoch == member.member_epoch == epoch
    assert (member.member_id, member.instance_id, member.rack_id) == ("ann", "host", "rack")
    assert (member.client_id, member.subscribed_topic_names) == ("tests", [orders.name])
    assert member.assignment == member.target_assignment
    assert only(member.assignment.topic_partitions).topic_name == orders.name
