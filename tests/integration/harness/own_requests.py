"""Paceline's own requests, which Kafka's definitions do not describe."""

import struct
from io import BytesIO

from .connection import Login, framed
from .node import Node

OWN_KEYS = {
    "InspectBroker": 10000,
    "DigestLog": 10001,
    "SetDrained": 10002,
    "StartOperation": 10003,
    "CancelOperation": 10004,
    "ForceElection": 10005,
}
INSPECT_ALL = struct.pack(">q?B???", 0, True, 1, True, True, False)


def own_request(login: Login, node: Node, api: str, version: int, request: bytes) -> BytesIO:
    with node.connect(login) as connection:
        header = struct.pack(">hhihB", OWN_KEYS[api], version, 0, -1, 0)
        connection.send_bytes(framed(header + request))
        return connection.receive_frame()[1]
