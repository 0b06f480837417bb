"""Loopback ports that stay free while their node is down."""

import itertools
import os
import socket
from pathlib import Path

HOST = "127.0.0.1"
_LOWEST_PORT = 12000
_BLOCK_SIZE = 32

# Moving on with every block keeps a late client of one test away from the nodes of the next.
_block_numbers = itertools.count(os.getpid() * 37)


def _lowest_ephemeral_port() -> int:
    return int(Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split()[0])


class PortBlock:
    """Consecutive ports below the range that the kernel hands to outgoing connections.

    Listening on the block's first port claims the rest against other test runs on this machine.
    """

    def __init__(self) -> None:
        bases = range(_LOWEST_PORT, _lowest_ephemeral_port() - _BLOCK_SIZE, _BLOCK_SIZE)
        for number in itertools.islice(_block_numbers, len(bases)):
            base = bases[number % len(bases)]
            try:
                self._claim = socket.create_server((HOST, base))
            except OSError:
                continue
            self._free = list(range(base + 1, base + _BLOCK_SIZE))
            if all(is_free(port) for port in self._free):
                return
            self._claim.close()
        raise RuntimeError(f"no free ports between {_LOWEST_PORT} and the ephemeral range")

    def take(self, count: int = 1) -> int:
        """Returns the first of `count` consecutive ports."""
        taken, self._free = self._free[:count], self._free[count:]
        assert len(taken) == count, "this block of ports is used up"
        return taken[0]

    def release(self) -> None:
        self._claim.close()


def is_free(port: int) -> bool:
    try:
        socket.create_server((HOST, port)).close()
    except OSError:
        return False
    return True
