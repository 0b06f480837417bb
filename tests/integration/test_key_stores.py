"""Where a node's keys come from, how they change, and what it says of bad settings."""

import re
import shlex
import ssl
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pytest
from harness.callers import AUTHORIZER, Caller, add_listener, jaas, stores
from harness.certificates import Authority, key_and_certificate, openssl
from harness.cluster import ONE_NODE, Cluster
from harness.node import Settings
from harness.operating import complaint_of
from harness.process import output_of
from harness.sandbox import Sandbox
from harness.waiting import wait_for

SECRET = "store-secret"


class Keys:
    def __init__(self, directory: Path) -> None:
        self.authority = Authority(directory)
        self.trust = self.authority.file
        self.pem = self.authority.issue("node")
        self.key, self.certificate = key_and_certificate(self.pem)
        self.other_key, _ = key_and_certificate(self.authority.issue("other"))
        self.locked_key = openssl("pkcs8", "-topk8", "-in", self.pem, "-passout", f"pass:{SECRET}")
        self.pkcs12 = self.export(directory / "node.p12")

    def export(self, file: Path, *flags: str) -> Path:
        target = ["-out", file, "-passout", f"pass:{SECRET}"]
        openssl("pkcs12", "-export", "-in", self.pem, "-certfile", self.trust, *target, *flags)
        return file


@pytest.fixture(scope="module")
def keys() -> Iterator[Keys]:
    with Sandbox() as sandbox:
        yield Keys(sandbox.directory)


def tls_node(sandbox: Sandbox, keys: Keys, settings: Settings) -> tuple[Cluster, Caller]:
    cluster = Cluster(sandbox, ONE_NODE, settings, shards=1)
    port = add_listener(cluster[1], "SSL", "SSL", sandbox.ports.take())
    return cluster, Caller(port, keys.trust, keys.pem)


def name_shown_to(caller: Caller) -> str:
    """The server's common name, once it has served the caller."""
    with caller.connect() as connection:
        assert connection.call("Metadata", topics=[]).brokers
        return connection.tls.getpeercert()["subject"][-1][0][1]


def continued(pem: str) -> str:
    return pem.strip().replace("\n", " \\\n  ")


@pytest.mark.parametrize("form", ["encrypted file", "inline", "encrypted inline", "p12", "old p12"])
def test_each_form_of_key_serves_nodes_and_commands(
    sandbox: Sandbox, keys: Keys, form: str
) -> None:
    file = sandbox.directory / "keystore"
    settings = {"ssl.keystore.location": file, "ssl.truststore.location": keys.trust}
    if form == "encrypted file":
        file.write_text(keys.certificate + keys.locked_key)
    elif "p12" in form:
        keys.export(file, *(["-legacy"] if "old" in form else []))
        settings["ssl.keystore.password"] = SECRET
    else:
        settings = {
            "ssl.keystore.key": continued(keys.key if form == "inline" else keys.locked_key),
            "ssl.keystore.certificate.chain": continued(keys.certificate),
            "ssl.truststore.certificates": keys.trust.read_text().replace("\n", "\\n"),
        }
    if "encrypted" in form:
        settings["ssl.key.password"] = SECRET
    cluster, caller = tls_node(sandbox, keys, {**settings, "ssl.client.auth": "required"})
    cluster.start()

    assert name_shown_to(caller) == "node"
    describe = "configs --describe --all --broker 1"
    shown = Caller(caller.port).succeed(
        sandbox.directory, describe, more={"security.protocol": "SSL", **settings}
    )
    assert "ssl.keystore.key" in shown
    secrets = [SECRET, keys.key.splitlines()[1], keys.locked_key.splitlines()[1]]
    assert [secret for secret in secrets if secret in shown + cluster[1].process.log()] == []


@pytest.mark.slow
def test_the_command_shown_for_a_jks_store_converts_it(sandbox: Sandbox, keys: Keys) -> None:
    def keytool(*words: str | Path) -> None:
        output_of(["keytool", "-J-XX:TieredStopAtLevel=1", "-noprompt", *words])

    jks, truststore = sandbox.directory / "node's key.jks", sandbox.directory / "trust.p12"
    source = ["-srckeystore", keys.pkcs12, "-srcstorepass", SECRET]
    target = ["-destkeystore", jks, "-deststoretype", "JKS", "-deststorepass", SECRET]
    keytool("-importkeystore", *source, *target)
    keytool("-importcert", "-file", keys.trust, "-keystore", truststore, "-storepass", SECRET)
    passwords = {"ssl.keystore.password": SECRET, "ssl.truststore.password": SECRET}
    cluster, caller = tls_node(
        sandbox, keys, {**stores(jks, truststore), **passwords, "ssl.client.auth": "required"}
    )

    command = shlex.split(complaint_of(cluster[1]).split("convert it with: ")[1])
    output_of(command, stdin=f"{SECRET}\n" * 3)
    cluster[1].configure({"ssl.keystore.location": command[command.index("-destkeystore") + 1]})
    cluster.start()

    assert name_shown_to(replace(caller, keystore=keys.authority.issue("alice"))) == "node"


def test_new_files_are_used_at_once_and_broken_ones_never(sandbox: Sandbox, keys: Keys) -> None:
    keystore, truststore = sandbox.directory / "key.pem", sandbox.directory / "trust.pem"
    keystore.write_text(keys.pem.read_text())
    truststore.write_text(keys.trust.read_text())
    cluster, caller = tls_node(
        sandbox, keys, {**stores(keystore, truststore), "ssl.client.auth": "required"}
    )
    cluster.start()
    successor = Authority(sandbox.directory, "successor")
    newcomer = replace(caller, trust=successor.file, keystore=successor.issue("alice"))
    renewed = successor.issue("renewed").read_text()

    with caller.connect() as older:
        # As when it is read while its chain is still being written.
        keystore.write_text(renewed + successor.file.read_text()[:200])
        cluster[1].await_log("keeping the old certificates for listener SSL: .*key.pem.*no END")
        assert name_shown_to(caller) == "node"

        truststore.write_text(successor.file.read_text())
        keystore.write_text(renewed)
        assert wait_for("the new certificates", lambda: name_shown_to(newcomer)) == "renewed"
        assert older.call("Metadata", topics=[]).brokers
    with pytest.raises(OSError):
        name_shown_to(replace(newcomer, keystore=keys.pem))
    cluster[1].await_log("failed login from .* SSL: TLS: its certificate is refused")


def test_rules_turn_subjects_into_users(sandbox: Sandbox, keys: Keys) -> None:
    rules = "RULE:^CN=(.*?),OU=Apps$/app-$1/L, RULE:^CN=(.*),OU=(People)$/$1@$2/,RULE:CN=node/n/U"
    settings = {"ssl.client.auth": "requested", "ssl.principal.mapping.rules": rules}
    cluster, caller = tls_node(sandbox, keys, {**stores(keys.pem, keys.trust), **settings})
    cluster.start()
    expected = {
        keys.authority.issue("Billing", unit="Apps"): "app-billing",
        keys.authority.issue("Ann", unit="People"): "Ann@People",
        keys.pem: "N",
        None: "ANONYMOUS",
    }

    for number, (keystore, user) in enumerate(expected.items()):
        create = f"topics --create --topic t{number}"
        replace(caller, keystore=keystore).succeed(sandbox.directory, create)
        cluster[1].await_log(f"'User:{user}' from 127.0.0.1 .*CreateTopics.*t{number}")
    with pytest.raises(OSError):
        name_shown_to(replace(caller, keystore=keys.authority.issue("nodes")))
    cluster[1].await_log("no rule of ssl.principal.mapping.rules matches 'CN=nodes'")


def test_only_the_listed_suites_and_protocols_are_used(sandbox: Sandbox, keys: Keys) -> None:
    suite = {"ssl.cipher.suites": "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256"}
    cluster, caller = tls_node(sandbox, keys, {**stores(keys.pem, keys.trust), **suite})
    own = {"ssl.enabled.protocols": "TLSv1.3", "ssl.cipher.suites": "TLS_AES_128_GCM_SHA256"}
    newer = replace(caller, port=add_listener(cluster[1], "NEW", "SSL", sandbox.ports.take(), own))
    cluster.start()

    with caller.connect() as old, newer.connect() as new:
        assert old.tls.cipher()[:2] == ("ECDHE-ECDSA-CHACHA20-POLY1305", "TLSv1.2")
        assert new.tls.cipher()[:2] == ("TLS_AES_128_GCM_SHA256", "TLSv1.3")
    with pytest.raises((ssl.SSLError, ConnectionError)):
        replace(caller, port=cluster[1].port).connect()


def test_a_slip_in_a_listeners_name_is_pointed_out(sandbox: Sandbox, keys: Keys) -> None:
    cluster = Cluster(sandbox, ONE_NODE, stores(keys.pem, keys.trust))
    node = cluster[1]
    add_listener(node, "OUTSIDE", "SSL", sandbox.ports.take(), {"ssl.client.auth": "required"})
    node.configure({"listeners": node.settings["listeners"].replace("OUTSIDE", "OUTSDE")})
    cluster.start()

    node.await_log("listener OUTSDE is not in listener.security.protocol.map")
    node.await_log("'listener.name.outside.ssl.client.auth' is ignored")


def test_bad_settings_stop_the_start_and_show_no_secret(sandbox: Sandbox, keys: Keys) -> None:
    def holding(name: str, text: str) -> Settings:
        (sandbox.directory / name).write_text(text)
        return {"ssl.keystore.location": sandbox.directory / name}

    def mapping(**protocols: str) -> Settings:
        pairs = ",".join(f"{name}:{protocol}" for name, protocol in protocols.items())
        return {"listener.security.protocol.map": pairs}

    sasl = {
        **mapping(PLAINTEXT="SASL_SSL"),
        "sasl.jaas.config": jaas(username="n", password=SECRET),
    }
    cases: dict[str, Settings] = {
        "ssl.keystore.location is not set": {"ssl.keystore.location": ""},
        "missing.pem": {"ssl.keystore.location": sandbox.directory / "missing.pem"},
        "neither PEM nor PKCS#12": holding("junk", "junk"),
        "holds no key": holding("keyless", keys.certificate),
        "holds no certificate": holding("bare", keys.key),
        "cannot be used together": holding("unmatched", keys.other_key + keys.certificate),
        "ssl.key.password is wrong": holding("locked", keys.locked_key + keys.certificate),
        "password is wrong": {
            "ssl.keystore.location": keys.pkcs12,
            "ssl.keystore.password": f"not-{SECRET}",
        },
        "not both": {"ssl.keystore.key": continued(keys.key)},
        "no END line": {"ssl.keystore.location": "", "ssl.keystore.key": keys.key},
        "ssl.truststore.location is not set": {
            "ssl.client.auth": "required",
            "ssl.truststore.location": "",
        },
        "ssl.client.auth must be": {"ssl.client.auth": "true"},
        "ssl.enabled.protocols must": {"ssl.enabled.protocols": "TLSv1.1"},
        "unknown suite": {"ssl.cipher.suites": "ROT13"},
        "mapping.rules: .* is neither": {"ssl.principal.mapping.rules": "RULE:a"},
        r"mapping.rules: '\(': missing": {"ssl.principal.mapping.rules": "RULE:(/a/"},
        "is not NAME:PROTOCOL": mapping(PLAINTEXT="TLS"),
        "nodes use listener .* authenticates nobody": AUTHORIZER,
        "GSSAPI', but Paceline supports only": {**sasl, "sasl.enabled.mechanisms": "PLAIN,GSSAPI"},
        "by PLAIN, which": {**sasl, "sasl.mechanism.inter.broker.protocol": "PLAIN"},
        "needs the username and password": {**sasl, "sasl.jaas.config": jaas()},
        "must be: MODULE": {**sasl, "sasl.jaas.config": jaas(password=SECRET)[:-2]},
        "'bob' no password": {
            **sasl,
            "sasl.enabled.mechanisms": "PLAIN",
            "sasl.jaas.config": jaas(username="n", password=SECRET, user_bob=""),
        },
        "no plug-ins": {**sasl, "principal.builder.class": "com.example.Builder"},
        "no re-authentication": {**sasl, "connections.max.reauth.ms": 1000},
    }
    node = Cluster(sandbox, ONE_NODE)[1]
    sound = {**node.settings, **stores(keys.pem, keys.trust), **mapping(PLAINTEXT="SSL")}

    for expected, settings in cases.items():
        node.settings = {}
        node.configure({**sound, **settings})
        complaint = complaint_of(node)
        assert re.search(expected, complaint), complaint
        assert SECRET not in complaint and keys.key.splitlines()[1][:20] not in complaint


def test_a_plaintext_controller_starts_despite_a_leftover_store(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, settings={"ssl.keystore.location": sandbox.directory / "gone.jks"})

    assert cluster.start().active_controller().id == 100
