"""Listeners with TLS or SASL, and those who call them."""

import base64
import hashlib
import hmac
import itertools
import secrets
import shlex
import ssl
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .connection import Connection
from .node import Node, Settings
from .paths import PACELINE
from .ports import HOST
from .process import run

MECHANISMS = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"]
AUTHORIZER = {"authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer"}

_file_numbers = itertools.count()


def jaas(mechanism: str = "PLAIN", **options: str) -> str:
    module = "plain.PlainLoginModule" if mechanism == "PLAIN" else "scram.ScramLoginModule"
    written = "".join(f' {name}="{value}"' for name, value in options.items())
    return f"org.apache.kafka.common.security.{module} required{written};"


def stores(keystore: Path, truststore: Path) -> Settings:
    return {"ssl.keystore.location": keystore, "ssl.truststore.location": truststore}


def set_protocol(node: Node, listener: str, protocol: str) -> None:
    known = node.settings.get("listener.security.protocol.map", "PLAINTEXT:PLAINTEXT")
    node.configure({"listener.security.protocol.map": f"{listener}:{protocol},{known}"})


def add_listener(
    node: Node, name: str, protocol: str, port: int, own: Settings | None = None, host: str = HOST
) -> int:
    set_protocol(node, name, protocol)
    node.configure({"listeners": f"{node.settings['listeners']},{name}://{host}:{port}"})
    node.configure({f"listener.name.{name.lower()}.{k}": v for k, v in (own or {}).items()})
    return port


@dataclass(frozen=True)
class Caller:
    """It uses TLS if it trusts something, and SASL if it has a mechanism."""

    port: int
    trust: Path | None = None
    keystore: Path | None = None
    mechanism: str = ""
    user: str = ""
    password: str = ""
    host: str = HOST

    @property
    def address(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    def write_file(self, directory: Path, more: Settings | None = None) -> Path:
        """Its settings as a Java client takes them."""
        protocol = ("SASL_" if self.mechanism else "") + ("SSL" if self.trust else "PLAINTEXT")
        settings: dict[str, object] = {
            "bootstrap.servers": self.address,
            "security.protocol": protocol,
        }
        for kind, store in (("truststore", self.trust), ("keystore", self.keystore)):
            if store:
                settings |= {f"ssl.{kind}.type": "PEM", f"ssl.{kind}.location": store}
        if self.mechanism:
            login = jaas(self.mechanism, username=self.user, password=self.password)
            settings |= {"sasl.mechanism": self.mechanism, "sasl.jaas.config": login}
        settings.update(more or {})
        file = directory / f"client-{next(_file_numbers)}.properties"
        file.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        return file

    def attempt(
        self, directory: Path, line: str, stdin: str = "", more: Settings | None = None
    ) -> subprocess.CompletedProcess[str]:
        """Runs a `paceline` command."""
        file = self.write_file(directory, more)
        flags = ["--bootstrap-server", self.address, "--command-config", str(file)]
        return run([PACELINE, *shlex.split(line), *flags], stdin)

    def succeed(
        self, directory: Path, line: str, stdin: str = "", more: Settings | None = None
    ) -> str:
        result = self.attempt(directory, line, stdin, more)
        assert result.returncode == 0, f"{line}:\n{result.stdout}{result.stderr}"
        return result.stdout

    def tls_context(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(self.trust)
        if self.keystore:
            context.load_cert_chain(self.keystore)
        return context

    def connect(self) -> "SecureConnection":
        return SecureConnection(self)


class SecureConnection(Connection):
    """Raises PermissionError if its login is refused."""

    def __init__(self, caller: Caller) -> None:
        super().__init__(caller.port, host=caller.host)
        try:
            if caller.trust:
                self._start_tls(caller)
            if caller.mechanism == "PLAIN":
                self.log_in(caller.user, caller.password)
            elif caller.mechanism:
                self._log_in_by_scram(caller)
        except OSError:
            self.__exit__()
            raise

    @property
    def tls(self) -> ssl.SSLSocket:
        assert isinstance(self._socket, ssl.SSLSocket)
        return self._socket

    def receive_bare_frame(self) -> bytes:
        return self._read(int.from_bytes(self._read(4)))

    def _start_tls(self, caller: Caller) -> None:
        self._incoming.close()
        self._socket = caller.tls_context().wrap_socket(self._socket, server_hostname=caller.host)
        self._incoming = self._socket.makefile("rb")

    def _exchange(self, token: str) -> str:
        reply = self.call("SaslAuthenticate", auth_bytes=token.encode())
        if reply.error_code:
            raise PermissionError(reply.error_message)
        return str(reply.auth_bytes.decode())

    def _log_in_by_scram(self, caller: Caller) -> None:
        digest = "sha" + caller.mechanism[-3:]
        assert self.call("SaslHandshake", mechanism=caller.mechanism).error_code == 0
        first = f"n={caller.user},r={secrets.token_hex()}"
        challenge = self._exchange(f"n,,{first}")
        nonce, salt, rounds = (field[2:] for field in challenge.split(","))
        salted = hashlib.pbkdf2_hmac(
            digest, caller.password.encode(), base64.b64decode(salt), int(rounds)
        )
        key, last = hmac.digest(salted, b"Client Key", digest), f"c=biws,r={nonce}"
        transcript = f"{first},{challenge},{last}".encode()
        signature = hmac.digest(hashlib.new(digest, key).digest(), transcript, digest)
        proof = bytes(a ^ b for a, b in zip(key, signature, strict=True))
        self._exchange(f"{last},p={base64.b64encode(proof).decode()}")


def reach_as(node: Node, caller: Caller) -> None:
    """Makes the rest of the harness use that caller for this node."""
    node.connect = lambda *_, **__: caller.connect()  # type: ignore[method-assign]
