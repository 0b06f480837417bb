"""The secure cluster of docs/security.md: its users, its console and its operators' commands."""

import base64
import hashlib
import hmac
import http.client
import json
import re
import struct
from collections.abc import Iterator
from dataclasses import replace

import pytest
from harness.callers import Caller, reach_as, stores
from harness.certificates import Authority
from harness.cluster import Cluster, Layout
from harness.connection import framed
from harness.paths import ROOT
from harness.ports import HOST
from harness.sandbox import Sandbox
from harness.tools import KAFKA_CONFIGS
from harness.topic import create_partition
from harness.waiting import wait_for, wait_for_value
from harness.web import Reply

SCRAM = "SCRAM-SHA-512"
PAGE = (ROOT / "docs/security.md").read_text()
PASSWORDS = {"node": "NODE-SECRET", "admin": "ADMIN-SECRET", "alice": "ALICE-SECRET"}


class Site:
    """Two brokers and a controller, with the page's settings and its first commands run."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.directory = sandbox.directory
        self.authority = authority = Authority(self.directory)
        example = PAGE.split("```properties\n")[1].split("```")[0]
        settings = dict(re.findall(r"(?m)^((?:sasl|authorizer|super)\.[\w.]+)=(.*)", example))
        settings |= stores(authority.issue("node"), authority.file)
        settings["listener.security.protocol.map"] = "PLAINTEXT:SASL_SSL,CONTROLLER:SASL_SSL"
        settings["listener.name.http.ssl.client.auth"] = "requested"
        self.cluster = Cluster(sandbox, Layout(brokers=(1, 2), controllers=(100,)), settings)
        self.http_ports = {n: sandbox.ports.take() for n in self.cluster.nodes}
        for n, node in self.cluster.nodes.items():
            node.configure({"http.listener": f"https://{HOST}:{self.http_ports[n]}"})
            reach_as(node, self.caller("node", n))
        self.cluster.start()
        commands = PAGE.split("### The first user")[1].split("\n## ")[0]
        for command in re.findall(r"(?m)^paceline (.*)", commands):
            self.run("node", command.replace("$AT", ""))
        self.orders = create_partition(self.cluster, 1, 2)
        self.orders.write("confidential")

    def caller(self, user: str, node: int = 1) -> Caller:
        password = PASSWORDS.get(user, f"{user}-secret")
        return Caller(self.cluster[node].port, self.authority.file, None, SCRAM, user, password)

    def run(self, user: str, line: str, stdin: str = "") -> str:
        return self.caller(user).succeed(self.directory, line, stdin)

    def add_user(self, user: str) -> None:
        credential = f"{SCRAM}=[password={user}-secret]"
        self.run("admin", f"configs --alter --user {user} --add-config {credential}")
        self.await_login(self.caller(user), True)

    def allow(self, user: str, what: str) -> None:
        self.run("admin", f"acls --add --allow-principal User:{user} --operation {what}")

    def await_login(self, caller: Caller, is_accepted: bool) -> None:
        def tried(broker: int) -> bool:
            try:
                with replace(caller, port=self.cluster[broker].port).connect():
                    return True
            except PermissionError:
                return False

        wait_for_value(f"the logins of {caller}", lambda: [tried(1), tried(2)], [is_accepted] * 2)

    def get(self, path: str, caller: Caller | None = None, node: int = 1) -> Reply:
        caller = caller or Caller(0, self.authority.file)
        pair = base64.b64encode(f"{caller.user}:{caller.password}".encode()).decode()
        headers = {"Authorization": f"Basic {pair}"} if caller.user else {}
        connection = http.client.HTTPSConnection(
            HOST, self.http_ports[node], timeout=30, context=caller.tls_context()
        )
        try:
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            return Reply(response.status, dict(response.headers), response.read().decode())
        finally:
            connection.close()

    def await_page(self, path: str, caller: Caller | None, node: int = 1) -> Reply:
        return wait_for(path, lambda: self.get(path, caller, node), lambda r: r.status == 200)


@pytest.fixture(scope="module")
def site() -> Iterator[Site]:
    with Sandbox() as sandbox:
        yield Site(sandbox)


def test_the_first_users_can_do_what_the_page_says(site: Site) -> None:
    site.run("admin", "topics --create --topic orders")
    site.run("alice", "produce --topic orders", "one\n")
    reading = "consume --topic orders --group billing --from-beginning --max-messages 1"
    assert site.run("alice", reading) == "one\n"
    assert site.run("alice", "topics --list") == "orders\n"


def test_a_user_outlives_restarts_until_it_is_changed_or_deleted(site: Site) -> None:
    site.add_user("bob")
    bob = site.caller("bob")
    site.cluster.kill(1, 2, 100)
    site.cluster.start()
    site.orders.topic.await_full_isr()
    site.await_login(bob, True)

    credential = f"{SCRAM}=[iterations=8192,password=a,b=c]"
    site.run("admin", f"configs --alter --user bob --add-config {credential}")
    site.await_login(bob, False)
    site.await_login(replace(bob, password="a,b=c"), True)
    assert f"{SCRAM}=iterations=8192" in site.run("admin", "configs --describe --user bob")

    site.run("admin", f"configs --alter --user bob --delete-config {SCRAM}")
    site.await_login(replace(bob, password="a,b=c"), False)
    assert "bob" not in site.run("admin", "configs --describe --entity-type users")


@pytest.mark.slow
def test_kafkas_tool_manages_users(site: Site) -> None:
    admin = site.caller("admin")
    flags = f"--command-config {admin.write_file(site.directory)} --entity-type users"

    def kafka_configs(more: str) -> str:
        return KAFKA_CONFIGS.succeed(admin.address, f"{flags} --entity-name carol {more}")

    kafka_configs(f"--alter --add-config {SCRAM}=[iterations=5000,password=carol-secret]")
    site.await_login(site.caller("carol"), True)
    assert kafka_configs("--describe") == site.run("admin", "configs --describe --user carol")


@pytest.mark.parametrize("node", [1, 100], ids=["broker", "controller"])
def test_only_health_checks_are_open_to_all(site: Site, node: int) -> None:
    admin = site.caller("admin")
    for path in ("/healthz", "/readyz"):
        site.await_page(path, None, node)
    records = f"/api/records?topic={site.orders.topic.name}&partition=0"

    for path in ("/", "/metrics", "/api/cluster", "/api/doctor", records):
        site.await_page(path, admin, node)
        for stranger in (None, replace(admin, password="guess"), site.caller("nobody")):
            reply = site.get(path, stranger, node)
            assert reply.status == 401 and reply.headers["WWW-Authenticate"].startswith("Basic")
        assert site.get(path, site.caller("alice"), node).status == 403

    assert "confidential" in site.get(records, admin, node).text
    assert "paceline_" in site.get("/metrics", admin, node).text
    site.cluster[node].await_log("failed login as 'User:admin' .* on listener HTTP")


@pytest.mark.parametrize("user", ["dora", "CN=erin"], ids=["password", "certificate"])
def test_records_need_the_right_to_read_them(site: Site, user: str) -> None:
    caller = Caller(0, site.authority.file, site.authority.issue("erin"))
    if user == "dora":
        site.add_user(user)
        caller = site.caller(user)
    topic = site.orders.topic.name
    records = f"/api/records?partition=0&topic={topic}"
    site.allow(user, "Read --topic another")
    site.allow(user, "Describe --cluster")
    assert topic in site.await_page("/api/topics", caller).text

    for path in (records, records.replace("?", "?topic=another&"), "/api/group?id=billing"):
        assert site.get(path, caller).status == 403
    site.cluster[1].await_log(f"denied 'User:{user}' .* READ on TOPIC '{topic}' in HTTP")

    site.allow(user, f"Read --topic {topic}")
    assert "confidential" in site.await_page(records, caller).text


def stored_key_of(caller: Caller) -> bytes:
    with replace(caller, mechanism="").connect() as connection:
        connection.call("SaslHandshake", mechanism=SCRAM)
        first = f"n,,n={caller.user},r=1".encode()
        challenge = connection.call("SaslAuthenticate", auth_bytes=first).auth_bytes
    _, salt, rounds = (field[2:] for field in challenge.split(b","))
    password = caller.password.encode()
    salted = hashlib.pbkdf2_hmac("sha512", password, base64.b64decode(salt), int(rounds))
    return hashlib.sha512(hmac.digest(salted, b"Client Key", "sha512")).digest()


def inspection_by(caller: Caller) -> bytes:
    """The reply to InspectBroker, asked for the whole image."""
    header = struct.pack(">hhihB", 10000, 0, 1, -1, 0)
    with caller.connect() as connection:
        connection.send_bytes(framed(header + struct.pack(">q", 0) + b"\0\1\0\0\0\0"))
        return connection.receive_bare_frame()


def test_an_operator_sees_the_cluster_but_only_a_super_user_its_keys(site: Site) -> None:
    site.add_user("olga")
    olga, backup = site.caller("olga"), site.directory / "metadata.backup"
    refused = olga.attempt(site.directory, "cluster status")
    assert refused.returncode == 1 and "CLUSTER_AUTHORIZATION_FAILED" in refused.stderr
    site.allow("olga", "All --cluster")
    for node in (1, 2):
        site.await_page("/api/cluster", olga, node)

    assert len(json.loads(site.run("olga", "cluster status --json"))["brokers"]) == 2
    explain = f"explain --topic {site.orders.topic.name} --partition 0"
    assert "is led by broker" in site.run("olga", explain)
    refused = olga.attempt(site.directory, f"controllers backup --to {backup}")
    assert refused.returncode == 1 and "super user" in refused.stderr and not backup.exists()
    site.run("admin", f"controllers backup --to {backup}")

    key, image = stored_key_of(site.caller("alice")), inspection_by(olga)
    assert key in backup.read_bytes()
    assert site.orders.topic.name.encode() in image and key not in image


def test_no_password_is_shown_or_stored(site: Site) -> None:
    admin = site.caller("admin")
    shown = site.run("admin", "configs --describe --all --broker 1")
    for n, node in site.cluster.nodes.items():
        shown += node.log_of_all_lives()
        for path in ("/metrics", "/api/cluster", "/api/doctor", "/api/history"):
            shown += site.await_page(path, admin, n).text
    shown += (site.cluster[100].data_dir / "quorum").read_text(errors="replace")

    assert re.findall(r"(?i)\w+-secret|PRIVATE KEY", shown) == []
