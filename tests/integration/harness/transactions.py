"""A transactional producer that sends one request at a time, and what consumers see of its work."""

import itertools
from collections import Counter
from typing import Any

from .admin import only
from .batches import Sequencing, batch_of, batches_in
from .cluster import Cluster
from .errors import Error
from .node import Node
from .partition import LATEST, Partition, fetch_outcome, produce_outcome
from .waiting import wait_for
from .watched_group import WatchedGroup
from .wire import Struct

Fields = dict[str, Any]

STATE_TOPIC = "__transaction_state"
TRANSACTION = 1  # As FindCoordinator's key type.
READ_COMMITTED = 1
COMMIT, ABORT = True, False
LONG_TIMEOUT_MS = 600_000

# From these versions on, each request follows transaction.version 2.
NEWER_PROTOCOL_SINCE = {"Produce": 12, "TxnOffsetCommit": 5, "EndTxn": 5}

_NOT_READY = {
    Error.COORDINATOR_LOAD_IN_PROGRESS,
    Error.COORDINATOR_NOT_AVAILABLE,
    Error.NOT_COORDINATOR,
}
_id_numbers = itertools.count(1)


def fresh_transactional_id() -> str:
    return f"till{next(_id_numbers)}"


def init_request(name: str, timeout_ms: int = LONG_TIMEOUT_MS) -> Fields:
    return {"transactional_id": name, "transaction_timeout_ms": timeout_ms}


def coordinator_of(cluster: Cluster, name: str) -> Node:
    """Returns once it answers for that transactional id."""

    def find() -> Node | None:
        reply = cluster.call("FindCoordinator", key_type=TRANSACTION, coordinator_keys=[name])
        if (found := only(reply.coordinators)).error_code != Error.NONE:
            return None
        node = cluster[found.node_id]
        return None if _describe(node, name).error_code in _NOT_READY else node

    coordinator = wait_for(f"the coordinator of {name:.50}", find)
    assert coordinator
    return coordinator


class Transactor:
    """A new instance of a transactional id. A `version` overrides that of its protocol."""

    def __init__(
        self,
        cluster: Cluster,
        name: str | None = None,
        *,
        is_older: bool = False,
        timeout_ms: int = LONG_TIMEOUT_MS,
    ) -> None:
        self.cluster, self.is_older = cluster, is_older
        self.name = name or fresh_transactional_id()
        granted = wait_for(
            "a producer id",
            lambda: self.call("InitProducerId", **init_request(self.name, timeout_ms)),
            lambda reply: reply.error_code not in {*_NOT_READY, Error.CONCURRENT_TRANSACTIONS},
        )
        assert granted.error_code == Error.NONE, granted
        self.id: int = granted.producer_id
        self.epoch: int = granted.producer_epoch
        self._written: Counter[tuple[Partition, int, int]] = Counter()

    def call(self, api: str, version: int | None = None, /, **fields: Any) -> Struct:
        coordinator = coordinator_of(self.cluster, self.name)
        return coordinator.call(api, self._version(api, version), **fields)

    def identity(self) -> Fields:
        return {"transactional_id": self.name, "producer_id": self.id, "producer_epoch": self.epoch}

    def add_request(self, *partitions: Partition) -> Fields:
        topics = [{"name": p.topic.name, "partitions": [p.index]} for p in partitions]
        fields = self.identity() | {"topics": topics}
        return {f"v3_and_below_{name}": value for name, value in fields.items()}

    def add(self, partition: Partition, version: int | None = None) -> Error:
        reply = self.call("AddPartitionsToTxn", version, **self.add_request(partition))
        topic = only(reply.results_by_topic_v3_and_below)
        result = only(topic.results_by_partition)
        assert (topic.name, result.partition_index) == (partition.topic.name, partition.index)
        return Error(result.partition_error_code)

    def produce_request(self, partition: Partition, *values: str) -> Fields:
        first = self._written[partition, self.id, self.epoch]
        batch = batch_of(*values, sequencing=Sequencing(self.id, self.epoch, first, True))
        return {"transactional_id": self.name, **partition.produce_request(batch)}

    def produce(self, partition: Partition, *values: str, version: int | None = None) -> Error:
        request = self.produce_request(partition, *values)
        reply = partition.leader().call("Produce", self._version("Produce", version), **request)
        if (error := produce_outcome(reply).error_code) == Error.NONE:
            self._written[partition, self.id, self.epoch] += len(values)
        return Error(error)

    def write(self, partition: Partition, *values: str) -> None:
        """Writes one batch as its protocol requires, which must be accepted."""
        if self.is_older:
            assert self.add(partition) == Error.NONE
        error = self.produce(partition, *values)
        assert error == Error.NONE, repr(error)

    def add_offsets(self, group: str, version: int | None = None) -> Error:
        reply = self.call("AddOffsetsToTxn", version, **self.identity(), group_id=group)
        return Error(reply.error_code)

    def commit_offset(
        self, group: str, partition: Partition, offset: int, version: int | None = None
    ) -> Error:
        entry = {
            "partition_index": partition.index,
            "committed_offset": offset,
            "committed_leader_epoch": 7,
            "committed_metadata": "note",
        }
        topic = {
            "name": partition.topic.name,
            "topic_id": partition.topic.id,
            "partitions": [entry],
        }
        reply = _group_coordinator(partition, group).call(
            "TxnOffsetCommit",
            self._version("TxnOffsetCommit", version),
            **self.identity(),
            group_id=group,
            topics=[topic],
        )
        answered = only(reply.topics)
        assert all(topic[k] == v for k, v in vars(answered).items() if k != "partitions")
        assert only(answered.partitions).partition_index == partition.index
        return Error(only(answered.partitions).error_code)

    def end(self, commits: bool, version: int | None = None) -> Error:
        reply = self.call("EndTxn", version, **self.identity(), committed=commits)
        if reply.error_code == Error.NONE and hasattr(reply, "producer_id"):
            self.id, self.epoch = reply.producer_id, reply.producer_epoch
        return Error(reply.error_code)

    def finish(self, commits: bool) -> None:
        """Returns once every partition has its marker."""
        error = self.end(commits)
        assert error == Error.NONE, repr(error)
        self.await_state("CompleteCommit" if commits else "CompleteAbort")

    def describe(self) -> Struct:
        return _describe(coordinator_of(self.cluster, self.name), self.name)

    def await_state(self, state: str) -> Struct:
        return wait_for(
            f"{self.name} to be {state}", self.describe, lambda now: now.transaction_state == state
        )

    def _version(self, api: str, version: int | None) -> int | None:
        if version is None and self.is_older and api in NEWER_PROTOCOL_SINCE:
            return NEWER_PROTOCOL_SINCE[api] - 1
        return version


def abort_request(partition: Partition, producer_id: int, epoch: int) -> Fields:
    """For WriteTxnMarkers."""
    topics = [{"name": partition.topic.name, "partition_indexes": [partition.index]}]
    marker = {"producer_id": producer_id, "producer_epoch": epoch, "topics": topics}
    return {"markers": [marker]}


def fetch_committed(partition: Partition, offset: int, version: int | None = None) -> Struct:
    request = partition.fetch_request(offset) | {"isolation_level": READ_COMMITTED}
    return fetch_outcome(partition.leader().call("Fetch", version, **request))


def list_stable_offset(
    partition: Partition, timestamp: int = LATEST, version: int | None = None
) -> Struct:
    asked = {"partition_index": partition.index, "timestamp": timestamp}
    reply = partition.leader().call(
        "ListOffsets",
        version,
        replica_id=-1,
        isolation_level=READ_COMMITTED,
        topics=[{"name": partition.topic.name, "partitions": [asked]}],
    )
    return only(only(reply.topics).partitions)


def read_committed(partition: Partition) -> list[str]:
    """Everything that such a consumer can see now."""
    offset = partition.start_offset()
    values: list[str] = []
    while True:
        fetched = fetch_committed(partition, offset)
        assert fetched.error_code == Error.NONE, fetched
        if not fetched.records:
            return values
        starts = {(each.producer_id, each.first_offset) for each in fetched.aborted_transactions}
        for batch in batches_in(fetched.records):
            begun = {s for s in starts if s[0] == batch.producer_id and s[1] <= batch.base_offset}
            if batch.is_marker:
                starts -= begun
            elif not (begun and batch.is_transactional):
                values += batch.values()
            offset = batch.base_offset + batch.count


def committed_offset(
    group: str, partition: Partition, *, require_stable: bool = True, version: int | None = None
) -> Struct:
    coordinator = _group_coordinator(partition, group)
    return only(
        only(_offsets(coordinator, group, partition, require_stable, version).topics).partitions
    )


def _describe(coordinator: Node, name: str) -> Struct:
    reply = coordinator.call("DescribeTransactions", transactional_ids=[name])
    return only(reply.transaction_states)


def _offsets(
    node: Node, group: str, partition: Partition, is_stable: bool, version: int | None
) -> Struct:
    asked = {"name": partition.topic.name, "partition_indexes": [partition.index]}
    groups = [{"group_id": group, "topics": [{**asked, "topic_id": partition.topic.id}]}]
    reply = node.call(
        "OffsetFetch",
        version,
        group_id=group,
        topics=[asked],
        groups=groups,
        require_stable=is_stable,
    )
    return only(getattr(reply, "groups", [reply]))


def _group_coordinator(partition: Partition, group: str) -> Node:
    def find() -> Node | None:
        node = WatchedGroup(group, partition.topic).coordinator()
        return None if _offsets(node, group, partition, False, None).error_code else node

    coordinator = wait_for(f"the coordinator of {group}", find)
    assert coordinator
    return coordinator
