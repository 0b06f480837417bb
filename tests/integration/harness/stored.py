"""Data directories that earlier releases wrote, and what clients could see of them then."""

import hashlib
from pathlib import Path
from typing import Any

from .admin import Resource, Source, describe_config, only, topic_names
from .batches import batches_in
from .cluster import ONE_NODE, Cluster
from .operating import ask
from .partition import Partition
from .paths import ROOT
from .process import output_of
from .sandbox import Sandbox
from .topic import await_topic
from .transactions import STATE_TOPIC
from .waiting import wait_for

STORED = ROOT / "tests/integration/stored"

# The data is older at every run, and nothing of it may expire.
_NEVER = 2**31 - 1
_TIMELESS = {
    "log.retention.check.interval.ms": _NEVER,
    "offsets.retention.check.interval.ms": _NEVER,
    "offsets.retention.minutes": _NEVER,
    "offsets.topic.num.partitions": 2,
    "group.initial.rebalance.delay.ms": 0,
    "log.cleaner.backoff.ms": _NEVER,
    "transaction.remove.expired.transaction.cleanup.interval.ms": _NEVER,
    "transaction.state.log.num.partitions": 2,
}
_WITH_ACLS = {
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "super.users": "User:ANONYMOUS",
}


def timeless_node(sandbox: Sandbox) -> Cluster:
    return Cluster(sandbox, ONE_NODE, {**_TIMELESS, **_WITH_ACLS})


def unpack(archive: Path, sandbox: Sandbox) -> Cluster:
    """A node, not yet started, with a copy of that directory."""
    cluster = timeless_node(sandbox)
    cluster[1].data_dir.mkdir()
    output_of(["tar", "--no-same-owner", "-xf", archive, "-C", cluster[1].data_dir])
    return cluster


def records_of(partition: Partition) -> list[str]:
    """As librdkafka reads them with `read_committed`, with their checksums checked."""
    topic = partition.topic
    source = ["-b", topic.cluster.bootstrap, "-t", topic.name, "-p", str(partition.index)]
    settings = ["-X", "check.crcs=true", "-X", "fetch.wait.max.ms=5"]
    settings += ["-X", "isolation.level=read_committed"]
    layout = r"%o %T %k=%s %h\n"
    return output_of(["kcat", *source, "-C", "-e", "-Z", *settings, "-f", layout]).splitlines()


def observe(cluster: Cluster) -> dict[str, Any]:
    """All that clients see and that a restart does not change, as JSON.

    An open transaction would time out sooner or later, so this waits until it has.
    """
    transactions = _ended_transactions(cluster)
    metadata = cluster.call("Metadata", topics=None)
    return {
        "cluster_id": metadata.cluster_id,
        "cluster_settings": _own_settings(cluster, "", Resource.BROKER),
        "broker_settings": _own_settings(cluster, "1", Resource.BROKER),
        "drained": [broker["drained"] for broker in ask(cluster, "cluster status")["brokers"]],
        "acls": ask(cluster, "acls --list")["acls"],
        "users": ask(cluster, "configs --describe --entity-type users"),
        "groups": _groups(cluster),
        "transactions": transactions,
        "topics": {
            topic.name: {
                "id": topic.topic_id.hex(),
                "settings": _own_settings(cluster, topic.name, Resource.TOPIC),
                "partitions": list(map(_partition, await_topic(cluster, topic.name).partitions())),
            }
            for topic in metadata.topics
            if not topic.is_internal
        },
    }


def history(cluster: Cluster) -> list[dict[str, Any]]:
    """Oldest first, and without the wording, which a release may improve."""
    facts = ("serial", "time", "topic", "partition", "cause", "leader", "leader_epoch", "isr")
    events = ask(cluster, "explain --last 1000")["events"]
    return sorted(({f: event[f] for f in facts} for event in events), key=lambda e: e["serial"])


def _own_settings(cluster: Cluster, name: str, resource: Resource) -> dict[str, str | None]:
    return {
        setting: value
        for setting, (value, source) in describe_config(cluster[1], name, resource).items()
        if source not in (Source.DEFAULT, Source.PROPERTIES_FILE)
    }


def _groups(cluster: Cluster) -> dict[str, Any]:
    await_topic(cluster, "__consumer_offsets")
    listed = wait_for(
        "the groups to be loaded", lambda: cluster.call("ListGroups"), lambda r: not r.error_code
    )
    groups = {}
    for group in listed.groups:
        asked = [{"group_id": group.group_id, "topics": None}]
        committed = only(cluster.call("OffsetFetch", 9, groups=asked, require_stable=True).groups)
        groups[group.group_id] = {
            "type": group.group_type,
            "offsets": {
                f"{topic.name}-{p.partition_index}": p.committed_offset
                for topic in committed.topics
                for p in topic.partitions
            },
        }
    return groups


def _ended_transactions(cluster: Cluster) -> dict[str, Any]:
    if STATE_TOPIC not in topic_names(cluster[1]):
        return {}
    await_topic(cluster, STATE_TOPIC)
    listed = wait_for(
        "every transaction to end",
        lambda: cluster.call("ListTransactions"),
        lambda reply: (
            not reply.error_code
            and all(t.transaction_state.startswith("Complete") for t in reply.transaction_states)
        ),
    )
    names = [each.transactional_id for each in listed.transaction_states]
    described = cluster.call("DescribeTransactions", transactional_ids=names).transaction_states
    facts = ("transaction_state", "producer_id", "producer_epoch", "transaction_timeout_ms")
    return {t.transactional_id: {fact: getattr(t, fact) for fact in facts} for t in described}


def _partition(partition: Partition) -> dict[str, Any]:
    topic, records = partition.topic, records_of(partition)
    batches = list(batches_in(topic.cluster[1].stored_bytes(topic.name, partition.index)))
    middle = int(records[len(records) // 2].split()[1]) if records else 0
    asked = [{"name": topic.name, "partition_indexes": [partition.index]}]
    producers = only(only(topic.cluster.call("DescribeProducers", topics=asked).topics).partitions)
    return {
        "start": partition.start_offset(),
        "end": partition.high_watermark(),
        "records": len(records),
        "records_sha256": hashlib.sha256("\n".join(records).encode()).hexdigest(),
        "codecs": sorted({batch.codec for batch in batches}),
        "found_by_time": partition.list_offset(middle).offset,
        "epoch_ends": {
            str(epoch): _end_of_epoch(partition, epoch)
            # The marker of a transaction that was left open is written by the release under test.
            for epoch in {batch.leader_epoch for batch in batches if not batch.is_marker}
        },
        "last_sequences": {str(p.producer_id): p.last_sequence for p in producers.active_producers},
    }


def _end_of_epoch(partition: Partition, epoch: int) -> int:
    question = {"partition": partition.index, "current_leader_epoch": -1, "leader_epoch": epoch}
    asked = [{"topic": partition.topic.name, "partitions": [question]}]
    reply = partition.topic.cluster.call("OffsetForLeaderEpoch", replica_id=-1, topics=asked)
    return int(only(only(reply.topics).partitions).end_offset)
