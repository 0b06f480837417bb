"""A set of nodes, and the things that befall them."""

import signal
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

from .node import Node, Settings
from .ports import HOST
from .sandbox import Sandbox
from .waiting import wait_for
from .wire import Struct


@dataclass(frozen=True)
class Layout:
    """Node ids by role. An id in both lists is a combined node."""

    brokers: tuple[int, ...]
    controllers: tuple[int, ...]


ONE_NODE = Layout(brokers=(1,), controllers=(1,))
SEPARATE_CONTROLLER = Layout(brokers=(1, 2, 3), controllers=(100,))
THREE_CONTROLLERS = Layout(brokers=(1, 2, 3), controllers=(100, 101, 102))
THREE_COMBINED = Layout(brokers=(1, 2, 3), controllers=(1, 2, 3))


class Cluster:
    """Writes the nodes' files at once, and runs nothing until `start`.

    Unless `shards` is None it is fixed, so that a test takes the same paths on every machine.
    """

    def __init__(
        self,
        sandbox: Sandbox,
        layout: Layout = SEPARATE_CONTROLLER,
        settings: Settings | None = None,
        shards: int | None = 2,
        host_of: Callable[[int], str] = lambda _: HOST,
    ) -> None:
        self.sandbox = sandbox
        self.layout = layout
        self.nodes = {
            n: Node(
                sandbox,
                n,
                broker=n in layout.brokers,
                controller=n in layout.controllers,
                host=host_of(n),
            )
            for n in sorted({*layout.brokers, *layout.controllers})
        }
        voters = ",".join(f"{n}@{self[n].controller_address}" for n in layout.controllers)
        for node in self.nodes.values():
            node.configure({"controller.quorum.voters": voters, **(settings or {})})
            if shards is not None:
                node.configure({"num.shards": shards})

    def __getitem__(self, node_id: int) -> Node:
        return self.nodes[node_id]

    @property
    def running_brokers(self) -> list[Node]:
        return [self[n] for n in self.layout.brokers if self[n].is_running()]

    @property
    def bootstrap(self) -> str:
        return ",".join(broker.address for broker in self.running_brokers)

    def call(self, api: str, version: int | None = None, /, **fields: Any) -> Struct:
        return self.running_brokers[0].call(api, version, **fields)

    def start(self, *node_ids: int) -> Self:
        """Starts these nodes, or all, and waits until the running brokers list one another."""
        for node_id in node_ids or self.nodes:
            self[node_id].launch()
        brokers = self.running_brokers
        wait_for(
            f"{brokers} to list one another",
            lambda: [_brokers_listed_by(broker) for broker in brokers],
            lambda views: all(broker.id in view for broker in brokers for view in views),
            seconds=self[min(self.nodes)].patience,
        )
        return self

    def kill(self, *node_ids: int) -> None:
        self._end(node_ids, signal.SIGKILL, expected_status=-signal.SIGKILL)

    def terminate(self, *node_ids: int) -> None:
        self._end(node_ids, signal.SIGTERM, expected_status=0)

    def active_controller(self, after_epoch: int = -1) -> Node:
        """The running controller that took over last, once one has done so after that epoch."""
        running = [self[n] for n in self.layout.controllers if self[n].is_running()]
        return wait_for(
            "a controller to take over",
            lambda: max(running, key=Node.last_controller_epoch),
            lambda newest: newest.last_controller_epoch() > after_epoch,
        )

    def _end(self, node_ids: tuple[int, ...], how: signal.Signals, expected_status: int) -> None:
        for node_id in node_ids:
            self[node_id].process.end_with(how)
        for node_id in node_ids:
            status = self[node_id].process.await_exit()
            assert status == expected_status, f"node {node_id} exited with {status} on {how.name}"


def _brokers_listed_by(broker: Node) -> set[int]:
    return {listed.node_id for listed in broker.call("Metadata", topics=[]).brokers}
