"""Real clients on every kind of listener, with good credentials and bad."""

import base64
import random
import re
import socket
from collections.abc import Iterator
from dataclasses import replace

import pytest
from harness.admin import Resource, only
from harness.batches import batch_of, values_in
from harness.callers import MECHANISMS, Caller, add_listener, jaas, stores
from harness.certificates import Authority
from harness.clients import FRANZ_GO, JAVA, LIBRDKAFKA, Client
from harness.cluster import ONE_NODE, Cluster
from harness.connection import framed
from harness.errors import Error
from harness.operating import operate
from harness.partition import fetch_outcome, produce_outcome
from harness.process import output_of
from harness.sandbox import Sandbox
from harness.topic import create_partition
from harness.waiting import wait_for

PASSWORD = "alice's secret, with=signs"
WRONG_PASSWORD = "not-her-secret"


def has_ipv6() -> bool:
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


class Site:
    """One node with a listener for each case."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.directory = sandbox.directory
        ours, theirs = Authority(self.directory), Authority(self.directory, "stranger")
        settings = {
            **stores(ours.issue("node"), ours.file),
            "sasl.enabled.mechanisms": ",".join(MECHANISMS),
            "sasl.jaas.config": jaas(user_filed="filed-secret"),
            "connection.failed.authentication.delay.ms": 10,
            "message.max.bytes": 20_000_000,
        }
        self.cluster = Cluster(sandbox, ONE_NODE, settings)
        self.node = self.cluster[1]

        def listener(name, protocol="SSL", own=None, host="127.0.0.1") -> Caller:
            port = add_listener(self.node, name, protocol, sandbox.ports.take(), own, host)
            return Caller(port, ours.file if "SSL" in protocol else None, host=host.strip("[]"))

        def showing(name, keystore) -> Caller:
            return listener(name, own={"ssl.keystore.location": keystore})

        self.tls = listener("SSL")
        self.sasl = listener("SASL_PLAINTEXT", "SASL_PLAINTEXT")
        sasl_tls = listener("SASL_SSL", "SASL_SSL")
        mutual = listener("MUTUAL", own={"ssl.client.auth": "required"})
        older = listener(
            "OLDER", own={"ssl.client.auth": "required", "ssl.enabled.protocols": "TLSv1.2"}
        )
        alice = ours.issue("alice")
        self.welcome = {
            "SSL": self.tls,
            "mutual": replace(mutual, keystore=alice),
            "mutual, TLS 1.2": replace(older, keystore=alice),
            "a user of the file": replace(
                sasl_tls, mechanism="PLAIN", user="filed", password="filed-secret"
            ),
        }
        if has_ipv6():
            self.welcome["IPv6"] = listener("SIX", host="[::1]")
        # With what each library's complaint must match.
        self.unwelcome = {
            "expired server": (
                showing("EXPIRED", ours.issue("expired", expired=True)),
                "expired|verify failed",
            ),
            "untrusted server": (
                showing("UNTRUSTED", theirs.issue("node")),
                "issuer|unknown authority|certification path|verify failed",
            ),
            "wrong host": (
                showing("MISNAMED", ours.issue("other", hosts="DNS:other.example")),
                "mismatch|IP SANs|alternative names|verify failed",
            ),
            "expired client": (
                replace(mutual, keystore=ours.issue("late", expired=True)),
                "expired",
            ),
            "untrusted client": (
                replace(mutual, keystore=theirs.issue("alice")),
                "unknown.c|certificate.required",
            ),
            "no certificate": (mutual, "certificate.required"),
        }
        for name, plain in (("SASL_PLAINTEXT", self.sasl), ("SASL_SSL", sasl_tls)):
            for mechanism in MECHANISMS:
                caller = replace(plain, mechanism=mechanism, user="alice", password=PASSWORD)
                self.welcome[f"{name} {mechanism}"] = caller
                self.unwelcome[f"{name} {mechanism}, wrong password"] = (
                    replace(caller, password=WRONG_PASSWORD),
                    "invalid user name or password",
                )

        self.cluster.start()
        for mechanism in MECHANISMS[1:]:
            credential = f"{mechanism}=[password={PASSWORD}]"
            operate(self.cluster, f'configs --alter --user alice --add-config "{credential}"')
        with wait_for("alice to be known", self.welcome["SASL_SSL SCRAM-SHA-512"].connect):
            pass


@pytest.fixture(scope="module")
def site() -> Iterator[Site]:
    with Sandbox() as sandbox:
        yield Site(sandbox)


@pytest.mark.parametrize(
    "client", [pytest.param(JAVA, marks=pytest.mark.slow), LIBRDKAFKA, FRANZ_GO], ids=str
)
def test_a_client_gets_in_only_with_good_credentials(site: Site, client: Client) -> None:
    orders = create_partition(site.cluster, 1)
    good = [str(caller.write_file(site.directory)) for caller in site.welcome.values()]
    bad = [caller.write_file(site.directory) for caller, _ in site.unwelcome.values()]

    said = output_of(client.command("round-trip", orders.topic, *good, *bad)).splitlines()

    assert said[: len(good)] == [f"read {file}" for file in good]
    for (case, (_, reason)), line in zip(site.unwelcome.items(), said[len(good) :], strict=True):
        assert re.match(f"refused .*({reason})", line, re.IGNORECASE), f"{case}: {line}"
    assert orders.read() == good


def test_the_command_line_gets_in_only_with_good_credentials(site: Site) -> None:
    orders = create_partition(site.cluster, 1)
    topic = f"--topic {orders.topic.name}"

    for offset, (case, caller) in enumerate(site.welcome.items()):
        caller.succeed(site.directory, f"produce {topic}", f"{case}\n")
        reading = f"consume {topic} --partition 0 --offset {offset} --max-messages 1"
        assert caller.succeed(site.directory, reading) == f"{case}\n"
    for case, (caller, reason) in site.unwelcome.items():
        result = caller.attempt(site.directory, f"produce {topic}", "forged\n")
        assert result.returncode == 1 and re.search(reason, result.stderr), (case, result.stderr)
        assert WRONG_PASSWORD not in result.stderr

    assert orders.read() == list(site.welcome)


def test_the_check_of_host_names_can_be_turned_off(site: Site) -> None:
    caller, _ = site.unwelcome["wrong host"]
    unchecked = {"ssl.endpoint.identification.algorithm": ""}
    assert "1" in caller.succeed(site.directory, "cluster status", more=unchecked)


@pytest.mark.parametrize(
    ("setting", "value", "complaint"),
    [
        ("security.protocol", "TLS", "security.protocol must be"),
        ("security.protocol", "SASL_PLAINTEXT", "does it expect TLS"),
        ("sasl.mechanism", "GSSAPI", "supports only PLAIN"),
        ("sasl.jaas.config", jaas(password=PASSWORD), "needs a username"),
        ("sasl.jaas.config", jaas(username="a", password=PASSWORD)[:-1], "must be: MODULE"),
        ("ssl.truststore.location", "missing.pem", "missing.pem"),
    ],
    ids=lambda value: value[:17],
)
def test_a_bad_command_config_is_explained(
    site: Site, setting: str, value: str, complaint: str
) -> None:
    caller = site.welcome["SASL_SSL PLAIN"]
    result = caller.attempt(site.directory, "topics --list", more={setting: value})
    assert result.returncode == 1 and complaint in result.stderr
    assert PASSWORD not in result.stderr


def test_large_and_old_records_reach_a_slow_reader_intact(site: Site) -> None:
    orders = create_partition(site.cluster, 1)
    dice = random.Random(7)
    sizes = [1, 16_384, 65_536, 6_000_000, 100, 3_000_000, *range(1, 200_000, 9_973)]
    values = [base64.b64encode(dice.randbytes(size)).decode() for size in sizes]
    with site.tls.connect() as connection:
        for value in values:
            connection.send("Produce", **orders.produce_request(batch_of(value)))
        assert not any(produce_outcome(connection.receive()).error_code for _ in values)

    def read_slowly() -> list[str]:
        read: list[str] = []
        with site.tls.connect() as connection:
            # So that the broker's writes are cut short again and again.
            connection.tls.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 65_536)
            while len(read) < len(values):
                connection.send("Fetch", **orders.fetch_request(len(read), max_bytes=20_000_000))
                assert orders.high_watermark() == len(values), "others are served meanwhile"
                read += values_in(fetch_outcome(connection.receive()).records)
        return read

    is_intact_from_memory = read_slowly() == values
    site.cluster.terminate(1)
    site.cluster.start()
    orders.await_state(leader=1)
    is_intact_from_files = read_slowly() == values

    assert is_intact_from_memory and is_intact_from_files


@pytest.mark.parametrize("password", [PASSWORD, WRONG_PASSWORD], ids=["right", "wrong"])
def test_after_the_oldest_handshake_tokens_come_bare(site: Site, password: str) -> None:
    with site.sasl.connect() as connection:
        assert connection.call("SaslHandshake", 0, mechanism="PLAIN").error_code == Error.NONE
        connection.send_bytes(framed(f"\0alice\0{password}".encode()))
        if password == WRONG_PASSWORD:
            assert connection.is_closed_without_reply()
        else:
            assert connection.receive_bare_frame() == b""
            assert connection.call("Metadata", topics=[]).brokers


@pytest.mark.parametrize("steps", range(3), ids=["at once", "after handshake", "amid SCRAM"])
def test_nothing_is_served_before_the_login(site: Site, steps: int) -> None:
    orders = create_partition(site.cluster, 1)
    with site.sasl.connect() as connection:
        assert connection.call("ApiVersions", 0).api_keys
        if steps > 0:
            connection.call("SaslHandshake", mechanism="SCRAM-SHA-256")
        if steps > 1:
            assert connection.call("SaslAuthenticate", auth_bytes=b"n,,n=alice,r=1").auth_bytes
        connection.send("Produce", **orders.produce_request(batch_of("forged")))
        assert connection.is_closed_without_reply()
    assert orders.read() == []


@pytest.mark.parametrize(
    ("mechanism", "token"),
    [
        ("PLAIN", ""),
        ("PLAIN", "\0alice\0"),
        ("PLAIN", f"filed\0alice\0{PASSWORD}"),
        ("PLAIN", "\0no\nbody\0x"),
        ("SCRAM-SHA-256", ",,,,"),
        ("SCRAM-SHA-512", "n,a=filed,n=alice,r=1"),
    ],
    ids=range(6),
)
def test_a_bad_token_ends_the_connection(site: Site, mechanism: str, token: str) -> None:
    with site.sasl.connect() as connection:
        connection.call("SaslHandshake", mechanism=mechanism)
        reply = connection.call("SaslAuthenticate", auth_bytes=token.encode())
        assert reply.error_code == Error.SASL_AUTHENTICATION_FAILED
        assert connection.is_closed_without_reply()
    assert "\nbody" not in site.node.process.log()


def test_a_mechanism_that_is_missing_gets_the_list(site: Site) -> None:
    with site.sasl.connect() as connection:
        reply = connection.call("SaslHandshake", mechanism="GSSAPI")
    assert (reply.error_code, reply.mechanisms) == (Error.UNSUPPORTED_SASL_MECHANISM, MECHANISMS)


def test_a_failed_login_is_logged_and_no_secret_is_shown(site: Site) -> None:
    with pytest.raises(PermissionError):
        replace(site.welcome["SASL_SSL PLAIN"], user="bob", password=WRONG_PASSWORD).connect()
    asked = {"resource_type": Resource.BROKER, "resource_name": "1", "configuration_keys": None}
    described = site.node.call("DescribeConfigs", resources=[asked], include_synonyms=True)

    site.node.await_log("failed login as 'User:bob' from 127.0.0.1 on listener SASL_SSL")
    jaas_entry = only([c for c in described.results[0].configs if c.name == "sasl.jaas.config"])
    assert (jaas_entry.value, jaas_entry.is_sensitive) == (None, True)
    shown = repr(described) + site.node.log_of_all_lives()
    assert [s for s in (PASSWORD, WRONG_PASSWORD, "filed-secret") if s in shown] == []
