"""A request that cannot be understood closes its connection, and harms nobody else."""

import random
import struct
from collections.abc import Callable

import pytest
from harness import wire
from harness.apis import SERVED
from harness.batches import batch_of
from harness.cluster import ONE_NODE, Cluster
from harness.connection import Connection, framed, request_header
from harness.errors import Error
from harness.partition import produce_outcome
from harness.sandbox import Sandbox
from harness.topic import create_partition


def metadata_request(version: int, body: bytes) -> bytes:
    return framed(request_header("Metadata", version) + body)


MALFORMED: dict[str, Callable[[], bytes]] = {
    "negative-size": lambda: struct.pack(">i", -5),
    "size-of-two-gigabytes": lambda: struct.pack(">i", 2**31 - 1),
    "http": lambda: b"GET / HTTP/1.1\r\n\r\n",
    "half-a-header": lambda: framed(b"\0\3\0"),
    "unknown-api": lambda: framed(struct.pack(">hhih", 9999, 0, 1, -1)),
    "negative-api": lambda: framed(struct.pack(">hhih", -2, 0, 1, -1)),
    "version-too-new": lambda: metadata_request(99, b"\0\0\0\0"),
    "version-too-old": lambda: framed(
        request_header("Produce", 2) + struct.pack(">hii", 1, 1000, 0)
    ),
    "client-id-past-the-end": lambda: framed(struct.pack(">hhih", 3, 1, 1, 30000)),
    "no-body": lambda: metadata_request(1, b""),
    "two-billion-topics": lambda: metadata_request(1, struct.pack(">i", 2**31 - 1)),
    "string-past-the-end": lambda: metadata_request(1, struct.pack(">ih", 1, 500) + b"short"),
    "null-where-not-allowed": lambda: metadata_request(1, struct.pack(">ih", 1, -1)),
    "endless-varint": lambda: metadata_request(12, b"\xff" * 20),
    "tag-past-the-end": lambda: metadata_request(12, b"\1\0\0" + b"\1\5\x7f"),
}


@pytest.mark.parametrize("fault", MALFORMED)
def test_a_malformed_request_closes_that_connection_only(shared_node: Cluster, fault: str) -> None:
    with shared_node[1].connect() as bystander, shared_node[1].connect() as offender:
        bystander.call("ApiVersions", 0)

        offender.send_bytes(MALFORMED[fault]())

        assert offender.is_closed_without_reply()
        assert bystander.call("ApiVersions", 0).error_code == Error.NONE


def test_a_request_over_the_size_limit_is_refused_from_its_size_alone(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, ONE_NODE, {"socket.request.max.bytes": 100_000}).start()
    orders = create_partition(cluster, 1)

    with cluster[1].connect() as offender:
        offender.send_bytes(struct.pack(">i", 100_001))
        assert offender.is_closed_without_reply()

    orders.write("x" * 99_000)
    assert orders.high_watermark() == 1


def test_a_request_cut_short_anywhere_is_never_acted_on(shared_node: Cluster) -> None:
    orders = create_partition(shared_node, 1)
    for version in (SERVED["Produce"][0], SERVED["Produce"][-1]):
        body = wire.encode("ProduceRequest", version, orders.produce_request(batch_of("cut")))
        for length in range(len(body)):
            with shared_node[1].connect() as offender:
                offender.send_bytes(framed(request_header("Produce", version) + body[:length]))
                assert offender.is_closed_without_reply(), f"v{version}, cut at byte {length}"

    assert orders.stored_on(1) == []


def test_a_client_that_stalls_mid_request_holds_up_nobody(shared_node: Cluster) -> None:
    orders = create_partition(shared_node, 1)
    request = framed(request_header("ApiVersions", 0, correlation_id=77))

    with shared_node[1].connect() as slow:
        for index, byte in enumerate(request):
            slow.send_bytes(bytes([byte]))
            orders.write(f"meanwhile {index}")
        assert slow.receive_frame()[0] == 77


def test_a_client_may_leave_while_its_requests_are_waiting(shared_cluster: Cluster) -> None:
    orders = create_partition(shared_cluster, 1, 2, 3)

    with orders.leader().connect() as leaver:
        leaver.send("Fetch", **orders.fetch_request(0, max_wait_ms=60_000))
        leaver.send_bytes(struct.pack(">i", 1000) + b"half a request")

    with orders.leader().connect() as connection:
        reply = connection.call("Produce", **orders.produce_request(batch_of("wakes the fetch")))
    assert produce_outcome(reply).error_code == Error.NONE


def test_noise_on_the_controller_listener_is_turned_away(shared_node: Cluster) -> None:
    noise = random.Random(1)
    for _ in range(20):
        with Connection(shared_node[1].controller_port) as offender:
            offender.send_bytes(framed(noise.randbytes(64)))
            assert offender.is_closed_without_reply()

    create_partition(shared_node, 1).write("the controller still works")
