"""A network namespace for each node and one for the clients, joined by a bridge.

This process sits on the bridge itself, and no rule names it, so it always reaches every node.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from harness.process import Command, output_of

CLIENTS = 200  # Numbered like a node.
_OBSERVER = 254


class Block(NamedTuple):
    """Drops packets in one direction: all, or those to one port."""

    source: int
    destination: int
    port: int | None = None


def address_of(host: int) -> str:
    return f"10.77.0.{host}"


def inside(host: int, command: Command) -> Command:
    return ["nsenter", f"--net=/run/netns/host{host}", *command]


def prepare_namespace() -> None:
    # Started any other way, this would mount over the machine's /run and rewire its network.
    addresses = output_of(["ip", "-oneline", "address"])
    assert not addresses, "start this with tests/chaos/run, which gives it an empty network"
    output_of(["mount", "-t", "tmpfs", "tmpfs", "/run"])
    _ip("link set lo up")


class Network:
    def __init__(self, hosts: Iterable[int]) -> None:
        self._hosts = [*hosts, CLIENTS]
        self._blocks: list[Block] = []
        _ip(
            "link add name hub type bridge",
            # Left alone, a bridge changes its hardware address as ports are added.
            "link set hub address 02:00:00:00:00:01 up",
            f"address add {address_of(_OBSERVER)}/24 dev hub",
        )
        for host in self._hosts:
            _ip(
                f"netns add host{host}",
                f"link add name port{host} type veth peer name eth0 netns host{host}",
                f"link set port{host} master hub up",
            )
            setup = f"address add {address_of(host)}/24 dev eth0\nlink set eth0 up\nlink set lo up"
            output_of(inside(host, ["ip", "-batch", "-"]), setup + "\n")

    def close(self) -> None:
        for host in self._hosts:
            _ip(f"link delete port{host}", f"netns delete host{host}")
        _ip("link delete hub")

    @contextmanager
    def blocking(self, blocks: list[Block]) -> Iterator[None]:
        """A block that two faults both ask for lasts until the later one ends."""
        self._blocks += blocks
        self._apply(blocks)
        yield
        for block in blocks:
            self._blocks.remove(block)
        self._apply(blocks)

    def _apply(self, changed: list[Block]) -> None:
        # Dropped on arrival, because a sender would be told about a packet dropped on its way out.
        for host in {block.destination for block in changed}:
            rules = "".join(
                f"ip saddr {address_of(source)} {f'tcp dport {port}' if port else ''} drop\n"
                for source, destination, port in self._blocks
                if destination == host
            )
            chain = f"chain arrivals {{\ntype filter hook input priority 0\n{rules}}}"
            script = f"flush ruleset\ntable inet chaos {{\n{chain}\n}}\n"
            output_of(inside(host, ["nft", "--file", "-"]), script)


def _ip(*commands: str) -> None:
    output_of(["ip", "-batch", "-"], "".join(f"{command}\n" for command in commands))
