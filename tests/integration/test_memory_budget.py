"""Clients that tie up memory leave a broker within its budget, and serving others.

The broker has two shards and the default `connection.buffers.max.bytes`.
`pytest -s` shows each peak.
"""

import contextlib
import gzip
import re
import resource
import select
import socket
import struct
from collections.abc import Iterator
from pathlib import Path

import pytest
from harness import wire
from harness.batches import batch_of, wrap_records
from harness.cluster import ONE_NODE, Cluster
from harness.connection import framed, request_header
from harness.errors import Error
from harness.faulty_disk import FaultyDisk
from harness.partition import Partition
from harness.sandbox import Sandbox
from harness.topic import create_partition, create_topic

MIB = 1 << 20
CROWD = 5000
BUDGET_MIB = 512 + 256  # The buffers, and all else.
EVICTION = "connection.buffers.max.bytes is used up"


class Crowd(contextlib.ExitStack):
    """Connections that never read, around a client that keeps being served."""

    def __init__(self, cluster: Cluster) -> None:
        super().__init__()
        self.node = cluster[1]
        self._orders = create_partition(cluster, 1)
        self._bystander = self.enter_context(self.node.connect())
        self.sockets: list[socket.socket] = []

    def add(self, count: int, data: bytes = b"") -> None:
        for _ in range(count):
            one = self.enter_context(socket.socket())
            # So that the kernel does not take the replies off the broker's hands.
            one.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            one.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 1400)
            one.settimeout(self.node.patience)
            one.connect((self.node.host, self.node.port))
            with contextlib.suppress(ConnectionError):
                one.sendall(data)
            self.sockets.append(one)
            if len(self.sockets) % 250 == 0:
                self.serve_another()

    def send(self, data: bytes) -> None:
        for one in self.sockets:
            with contextlib.suppress(ConnectionError):
                one.sendall(data)
        self.serve_another()

    def await_answers(self) -> None:
        """Until each has been sent something, or has been closed."""
        for one in self.sockets:
            with contextlib.suppress(ConnectionError):
                one.recv(1, socket.MSG_PEEK)

    def serve_another(self) -> None:
        reply = self._bystander.call("Produce", **self._orders.produce_request(batch_of("served")))
        assert reply.responses[0].partition_responses[0].error_code == Error.NONE

    def check_peak(self, budget_mib: int = BUDGET_MIB) -> None:
        # Connections go to the shards in turn, so new ones come after all that is waiting there.
        for _ in range(2):
            self._orders.write("x" * 1_000_000)
        self.serve_another()
        process = Path(f"/proc/{self.node.process.pid}")
        peak = int(re.findall(r"VmHWM:\s*(\d+)", (process / "status").read_text())[0]) >> 10
        print(f"peak RSS: {peak} MiB")
        # A sanitizer's own memory would be counted.
        if not re.search(rb"__[at]san_init", (process / "exe").read_bytes()):
            assert peak < budget_mib


@pytest.fixture
def node_cluster(sandbox: Sandbox) -> Cluster:
    return Cluster(sandbox, ONE_NODE).start()


@pytest.fixture
def many_files() -> Iterator[None]:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if hard < 3 * CROWD:
        pytest.skip(f"the limit on open files is {hard}, too low for {CROWD} connections")
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    yield
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))


@pytest.fixture
def crowd(many_files: None, node_cluster: Cluster) -> Iterator[Crowd]:
    with Crowd(node_cluster) as crowd:
        yield crowd


def request(api: str, version: int, **fields: object) -> bytes:
    return framed(request_header(api, version) + wire.encode(f"{api}Request", version, fields))


def has_input(one: socket.socket) -> bool:
    poll = select.poll()
    poll.register(one, select.POLLIN)
    return bool(poll.poll(0))


def test_idle_connections(crowd: Crowd) -> None:
    crowd.add(CROWD, request("ApiVersions", 0))

    assert all(one.recv(1) for one in crowd.sockets)
    crowd.check_peak(64)


def test_claiming_a_large_request_ties_up_little(crowd: Crowd) -> None:
    crowd.add(CROWD, struct.pack(">i", 100 * MIB))
    for _ in range(3):
        crowd.send(b"x" * 2000)

    crowd.check_peak(160)
    assert EVICTION not in crowd.node.process.log()


def test_connections_that_trickle_large_requests(crowd: Crowd) -> None:
    crowd.add(CROWD, struct.pack(">i", 100 * MIB))
    for _ in range(4):
        crowd.send(b"x" * 60_000)

    crowd.node.await_log(EVICTION)
    crowd.check_peak()


def test_the_start_of_a_request_does_not_keep_the_one_before_it(
    node_cluster: Cluster, crowd: Crowd
) -> None:
    too_large = create_partition(node_cluster, 1).produce_request(bytes(20 * MIB))

    crowd.add(16, request("Produce", 3, **too_large) + b"\0")

    crowd.await_answers()
    crowd.check_peak(160)


def filled(cluster: Cluster) -> Partition:
    orders, batch = create_partition(cluster, 1), batch_of("x" * 1_000_000)
    for _ in range(20):
        assert orders.produce(batch).error_code == Error.NONE
    return orders


def test_consumers_of_recent_records_that_never_read(node_cluster: Cluster, crowd: Crowd) -> None:
    fetch = filled(node_cluster).fetch_request(0, max_bytes=50 * MIB)

    crowd.add(CROWD)
    crowd.send(3 * request("Fetch", 4, **fetch))

    crowd.await_answers()
    crowd.check_peak(64)


@pytest.mark.usefixtures("many_files")
def test_consumers_of_old_records_that_never_read(node_cluster: Cluster) -> None:
    fetch = filled(node_cluster).fetch_request(0, max_bytes=50 * MIB)
    # What was written before a restart is read into memory, to be checked.
    node_cluster.terminate(1)
    node_cluster.start()

    with Crowd(node_cluster) as crowd:
        crowd.add(CROWD)
        crowd.send(3 * request("Fetch", 4, **fetch))
        crowd.await_answers()
        crowd.node.await_log(EVICTION)
        # Many threads read them, and the allocator keeps for each what it has once used.
        crowd.check_peak(BUDGET_MIB + 512)


def test_a_hundred_consumers_that_catch_up_together_are_all_kept(node_cluster: Cluster) -> None:
    orders = filled(node_cluster)
    node_cluster.terminate(1)
    node_cluster.start()
    orders.await_state(leader=1)

    with Crowd(node_cluster) as crowd:
        crowd.add(100)
        crowd.send(request("Fetch", 4, **orders.fetch_request(0, max_bytes=50 * MIB)))
        crowd.await_answers()
        assert EVICTION not in crowd.node.process.log()


def test_reads_from_a_stalled_disk_do_not_keep_the_budget_from_others(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, ONE_NODE, shards=1)
    disk = FaultyDisk(cluster[1])
    old = create_partition(cluster.start(), 1)
    old.write("old")
    cluster.terminate(1)
    recent = create_partition(cluster.start(), 1)
    recent.write("recent")

    with Crowd(cluster) as crowd:
        disk.begin("stall-reads", cluster[1].data_dir / f"{old.topic.name}-0")
        crowd.add(300, request("Fetch", 4, **old.fetch_request(0, max_bytes=50 * MIB)))
        assert recent.read() == ["recent"]
        assert not any(map(has_input, crowd.sockets))
        disk.end("stall-reads")
        assert all(one.recv(1) for one in crowd.sockets)


def test_fetches_that_wait_for_very_many_partitions(node_cluster: Cluster, crowd: Crowd) -> None:
    fetch = create_partition(node_cluster, 1).fetch_request(0, max_wait_ms=30_000)
    fetch["topics"][0]["partitions"] *= 50_000

    crowd.add(100, request("Fetch", 4, **fetch))

    crowd.node.await_log(EVICTION)
    crowd.check_peak()


def test_large_metadata_replies_that_are_never_read(crowd: Crowd) -> None:
    names = [{"name": f"{number:030000}"} for number in range(35)]

    crowd.add(1200, request("Metadata", 4, topics=names, allow_auto_topic_creation=False))

    crowd.await_answers()
    crowd.node.await_log(EVICTION)
    crowd.check_peak()


def zstd_of_zeros(size: int) -> bytes:
    """One frame with the largest window that decoders accept, of blocks that repeat a byte."""
    block = 128 << 10
    repeat = block << 3 | 1 << 1
    blocks = [repeat] * (size // block - 1) + [repeat | 1]
    return b"\x28\xb5\x2f\xfd\x00\x88" + b"".join(b.to_bytes(3, "little") + b"\0" for b in blocks)


def test_batches_that_inflate_to_gigabytes(node_cluster: Cluster, crowd: Crowd) -> None:
    topic = create_topic(node_cluster, partitions=2, config={"max.message.bytes": 10 * MIB})
    gzipped = wrap_records(gzip.compress(bytes(16 * MIB)) * 256, attributes=1)
    zstd = wrap_records(zstd_of_zeros(16 << 30), attributes=4)

    for partition, batch in zip(topic.partitions(), (gzipped, zstd), strict=True):
        outcome = partition.produce(batch)
        assert outcome.error_code == Error.MESSAGE_TOO_LARGE
        assert "decompresses to more than" in outcome.error_message
        assert partition.high_watermark() == 0

    crowd.check_peak(384)
