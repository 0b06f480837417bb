"""The HTTP listener: who may ask, what it does with nonsense, and the record browser."""

import contextlib
import socket
from collections.abc import Iterator

import pytest
from harness import varint
from harness.batches import wrap_records
from harness.cluster import ONE_NODE, Cluster
from harness.ports import HOST
from harness.process import run
from harness.sandbox import Sandbox
from harness.topic import create_partition
from harness.web import Web, serve_http

Served = tuple[Cluster, Web]


@pytest.fixture(scope="module")
def served() -> Iterator[Served]:
    with Sandbox() as sandbox:
        cluster = Cluster(sandbox, ONE_NODE, {"http.allowed.hosts": "Console.Example"})
        web = serve_http(cluster)[1]
        yield cluster.start(), web


def exchange(web: Web, sent: bytes) -> bytes:
    received = b""
    with socket.create_connection((HOST, web.port), timeout=20) as connection:
        # The server may close with some of an oversized request unread.
        with contextlib.suppress(ConnectionError):
            connection.sendall(sent)
        with contextlib.suppress(ConnectionError):
            while chunk := connection.recv(65536):
                received += chunk
    return received


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:8080"}, 200),
        ({"Host": "console.example", "Origin": "https://console.example"}, 200),
        ({"Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "evil.example"}, 403),
        ({"Host": "127.0.0.1.evil.example"}, 403),
        ({"Origin": "http://evil.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 403),
    ],
    ids=str,
)
def test_foreign_hosts_and_sites_are_refused(
    served: Served, headers: dict[str, str], status: int
) -> None:
    assert served[1].request("/api/cluster", headers=headers).status == status


def test_a_link_to_the_console_may_be_followed_but_not_framed(served: Served) -> None:
    def status(destination: str) -> int:
        headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": destination}
        return served[1].request("/", headers=headers).status

    assert (status("document"), status("iframe")) == (200, 403)
    assert "default-src 'self'" in served[1].request("/").headers["Content-Security-Policy"]


def test_it_is_read_only_and_on_loopback_alone(served: Served) -> None:
    _, web = served

    assert web.request("/api/lab").status == 404
    assert web.post("/api/lab/fault", broker=1, action="kill").status == 404
    assert web.post("/api/topics").status == 405
    # A listener on every interface would have taken this address too.
    socket.create_server(("127.0.0.2", web.port)).close()


@pytest.mark.parametrize(
    ("path", "status", "complaint"),
    [
        ("/api/topics?limit=1001", 400, "limit must be from 0 to 1000"),
        ("/api/topics?search=%f", 400, "two hexadecimal digits"),
        ("/api/partition?topic=a", 400, "partition is missing"),
        ("/api/history?partition=0", 400, "topic is missing"),
        ("/api/records?topic=%ff&partition=0", 404, "does not exist"),
        ("/api/group?id=absent", 404, "absent"),
        ("/../etc/passwd", 404, "nothing at"),
    ],
)
def test_a_bad_question_gets_its_cause(
    served: Served, path: str, status: int, complaint: str
) -> None:
    reply = served[1].request(path)
    assert (reply.status, complaint in reply.json["error"]) == (status, True), reply


@pytest.mark.parametrize(
    "sent",
    [
        b"\x16\x03\x01 a TLS greeting\r\n\r\n",
        b"GET / HTTP/1.1\r\nX: " + b"x" * 40_000,
        b"POST / HTTP/1.1\r\nContent-Length: 999999999999\r\n\r\n",
        b"POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1;" + b"x" * 40_000,
    ],
    ids=["not-http", "endless-header", "huge-body", "endless-chunk-header"],
)
def test_nonsense_is_refused(served: Served, sent: bytes) -> None:
    assert exchange(served[1], sent).startswith(b"HTTP/1.1 400")


def test_pipelined_requests_are_answered_in_order(served: Served) -> None:
    sent = b"HEAD /healthz HTTP/1.1\r\n\r\nGET /x HTTP/1.1\r\n\r\nGET /healthz HTTP/1.0\r\n\r\n"

    _, head, missing, last = exchange(served[1], sent).split(b"HTTP/1.1 ")

    assert head.startswith(b"200") and head.endswith(b"\r\n\r\n")
    assert missing.startswith(b"404") and last.endswith(b"alive\n")


def test_idle_connections_do_not_shut_out_a_health_check(served: Served) -> None:
    with contextlib.ExitStack() as stack:
        for _ in range(300):
            stack.enter_context(socket.create_connection((HOST, served[1].port))).send(b"GET /")
        assert served[1].request("/healthz").status == 200


def test_a_taken_port_stops_the_start(served: Served, sandbox: Sandbox) -> None:
    node = Cluster(sandbox, ONE_NODE, {"http.listener": f":{served[1].port}"})[1]

    result = run(node.command)

    assert (result.returncode, "http.listener" in result.stderr) == (1, True)


def test_records_are_paged_and_any_bytes_are_shown(served: Served) -> None:
    cluster, web = served
    orders = create_partition(cluster, 1)
    orders.write(*map(str, range(10)), "a" + "é" * 5000)

    def sized(data: bytes) -> bytes:
        return varint.signed(len(data)) + data

    null, one_header = varint.signed(-1), varint.signed(1)
    fields = sized(b"\xff\0") + null + one_header + sized(b"trace") + sized(b"7")
    orders.produce(wrap_records(sized(b"\0\0\0" + fields)))
    path = f"/api/records?topic={orders.topic.name}&partition=0"

    page = web.get(f"{path}&from=3&limit=2")
    assert ([r["value"]["text"] for r in page["records"]], page["next"]) == (["3", "4"], 5)
    long, binary = web.get(f"{path}&limit=2")["records"]
    assert long["value"] == {"text": "a" + "é" * 2047, "size": 10_001}
    assert (binary["key"], binary["value"]) == ({"hex": "ff00", "size": 2}, None)
    assert binary["headers"] == [{"key": "trace", "value": {"text": "7", "size": 1}}]
    assert web.get(f"{path}&from=999")["records"] == []
