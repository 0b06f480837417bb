"""Clusters that serve the console, and data to show in it."""

from collections.abc import Mapping

from harness.admin import only
from harness.cluster import Cluster
from harness.errors import Error
from harness.ports import HOST, is_free
from harness.topic import Topic
from harness.waiting import wait_for, wait_for_value

FEW_GROUP_PARTITIONS = {"offsets.topic.num.partitions": 1}


def start_with_console(cluster: Cluster) -> str:
    """Returns the origin of the console, which the first controller serves."""
    port = cluster.sandbox.ports.take()
    node = cluster[cluster.layout.controllers[0]]
    node.configure({"http.listener": f"{HOST}:{port}"})
    cluster.start()
    wait_for("the console to listen", lambda: not is_free(port))
    return f"http://{HOST}:{port}"


def commit(topic: Topic, group: str, offsets: Mapping[int, int]) -> None:
    cluster = topic.cluster
    entries = [{"partition_index": i, "committed_offset": at} for i, at in offsets.items()]
    topics = [{"name": topic.name, "topic_id": topic.id, "partitions": entries}]

    def attempt() -> set[int]:
        found = only(cluster.call("FindCoordinator", coordinator_keys=[group]).coordinators)
        if found.error_code != Error.NONE:
            return {found.error_code}
        reply = cluster[found.node_id].call("OffsetCommit", group_id=group, topics=topics)
        return {partition.error_code for partition in only(reply.topics).partitions}

    wait_for_value("the errors of the commit", attempt, {Error.NONE})
