"""One TCP connection that sends exactly what a test asks for, and never retries."""

import socket
import struct
from collections import deque
from io import BytesIO
from typing import Any, Self

from . import wire
from .apis import SERVED
from .definitions import definition_of
from .errors import Error
from .ports import HOST
from .waiting import PATIENCE_SECONDS
from .wire import Struct

Login = tuple[str, str]  # A user and the password.


def framed(payload: bytes) -> bytes:
    return struct.pack(">i", len(payload)) + payload


def request_header(
    api: str, version: int, correlation_id: int = 0, client_id: str = "tests"
) -> bytes:
    request = definition_of(f"{api}Request")
    name = client_id.encode()
    header = struct.pack(">hhih", request.api_key, version, correlation_id, len(name)) + name
    return header + (b"\0" if version in request.flexible else b"")


class Connection:
    def __init__(
        self, port: int, patience: float = PATIENCE_SECONDS, host: str = HOST, source: str = ""
    ) -> None:
        """`source` is the loopback address to connect from."""
        self.client_id = "tests"
        self._socket = socket.create_connection(
            (host, port), patience, (source, 0) if source else None
        )
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._incoming = self._socket.makefile("rb")
        self._requests_sent = 0
        self._unanswered: deque[tuple[str, int, int]] = deque()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._incoming.close()
        self._socket.close()

    def log_in(self, user: str, password: str) -> Self:
        """With SASL PLAIN. A refusal closes the connection and raises PermissionError."""
        try:
            reply = self.call("SaslHandshake", mechanism="PLAIN")
            if reply.error_code == Error.NONE:
                reply = self.call("SaslAuthenticate", auth_bytes=f"\0{user}\0{password}".encode())
            if reply.error_code != Error.NONE:
                raise PermissionError(f"{user} could not log in: {reply}")
        except OSError:
            self.__exit__()
            raise
        return self

    def call(self, api: str, version: int | None = None, /, **fields: Any) -> Struct:
        self.send(api, version, **fields)
        return self.receive()

    def send(self, api: str, version: int | None = None, /, **fields: Any) -> None:
        """Uses the newest served version unless given another."""
        version = SERVED[api][-1] if version is None else version
        self._requests_sent += 1
        header = request_header(api, version, self._requests_sent, self.client_id)
        self.send_bytes(framed(header + wire.encode(f"{api}Request", version, fields)))
        if fields.get("acks") != 0:
            self._unanswered.append((api, version, self._requests_sent))

    def receive(self) -> Struct:
        """Fails unless the next reply is to the oldest request that expects one."""
        api, version, expected_id = self._unanswered.popleft()
        correlation_id, reply = self.receive_frame()
        assert correlation_id == expected_id, f"got reply {correlation_id} for {expected_id}"
        if version in definition_of(f"{api}Response").flexible and api != "ApiVersions":
            assert reply.read(1) == b"\0", "the response header has unexpected tags"
        return wire.decode(f"{api}Response", version, reply)

    def send_bytes(self, data: bytes) -> None:
        self._socket.sendall(data)

    def receive_frame(self) -> tuple[int, BytesIO]:
        size, correlation_id = struct.unpack(">ii", self._read(8))
        return correlation_id, BytesIO(self._read(size - 4))

    def is_closed_without_reply(self) -> bool:
        """Waits for the broker either to close the connection or to send something."""
        try:
            return self._incoming.read(1) == b""
        except ConnectionResetError:
            return True

    def _read(self, size: int) -> bytes:
        data = self._incoming.read(size)
        if len(data) < size:
            raise ConnectionError("the broker closed the connection")
        return data
