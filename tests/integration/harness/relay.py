"""Stands between a broker and the other nodes, and can hold up what they send each other.

Clients still connect directly, and the broker's own connections to others are not affected.
"""

import asyncio
import sys
from contextlib import suppress
from signal import SIGCONT, SIGSTOP

from .node import Node
from .paths import ROOT
from .ports import HOST
from .sandbox import Sandbox
from .waiting import wait_for


class Relay:
    """Create it before the broker starts."""

    def __init__(self, sandbox: Sandbox, broker: Node) -> None:
        outer, inner = sandbox.ports.take(), sandbox.ports.take()
        broker.configure(
            {
                "listeners": f"{broker.settings['listeners']},PEERS://{HOST}:{inner}",
                "advertised.listeners": f"PLAINTEXT://{broker.address},PEERS://{HOST}:{outer}",
                "listener.security.protocol.map": ",".join(
                    f"{name}:PLAINTEXT" for name in ("PLAINTEXT", "PEERS", "CONTROLLER")
                ),
                "inter.broker.listener.name": "PEERS",
            }
        )
        path = f"PYTHONPATH={ROOT / 'tests/integration'}"
        command = ["env", path, sys.executable, "-m", __name__, str(outer), str(inner)]
        self._process = sandbox.spawn(f"relay-{broker.id}", command)
        wait_for("the relay to listen", self._process.printed_lines)

    def hold(self) -> None:
        """Connections stay open and new ones are not refused, so the broker does not look dead."""
        self._process.send(SIGSTOP)

    def release(self) -> None:
        self._process.send(SIGCONT)


async def _copy(source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await source.read(1 << 16):
            target.write(data)
            await target.drain()
    target.close()


async def _serve(outer: int, inner: int) -> None:
    async def connect(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with suppress(OSError):
            broker_reader, broker_writer = await asyncio.open_connection(HOST, inner)
            await asyncio.gather(_copy(reader, broker_writer), _copy(broker_reader, writer))
        writer.close()

    server = await asyncio.start_server(connect, HOST, outer)
    print("listening", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve(*map(int, sys.argv[1:])))
