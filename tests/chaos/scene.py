"""What faults act on, and the record of what they did."""

import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from random import Random

from harness.admin import only
from harness.cluster import Cluster
from harness.connection import Connection
from harness.node import Node
from harness.topic import Topic

from .network import Network

Condition = Callable[[], bool]


class Scene:
    def __init__(self, cluster: Cluster, network: Network) -> None:
        self.cluster = cluster
        self.network = network
        self.topics: list[Topic] = []
        self.timeline: list[str] = []
        self.faults: Counter[str] = Counter()
        # Damage that a full ISR does not show, and that must be gone before more is done.
        self.repairs: list[tuple[str, Condition]] = []
        self._claimed: set[int] = set()

    def note(self, event: str) -> None:
        """Stamped like the nodes' logs, so that the two can be read side by side."""
        seconds, fraction = divmod(time.time(), 1)
        clock = time.strftime("%H:%M:%S", time.localtime(seconds))
        self.timeline.append(f"{clock}.{int(fraction * 1000):03} {event}")

    def is_free(self, node: Node) -> bool:
        return node.id not in self._claimed

    @contextmanager
    def claiming(self, node: Node) -> Iterator[None]:
        """Only one fault at a time may stop and start a process."""
        self._claimed.add(node.id)
        yield
        self._claimed.remove(node.id)

    def some_leader(self, dice: Random) -> Node:
        """The leader of some partition as one broker sees it, or any broker if none will say."""
        topic, roll = dice.choice(self.topics), dice.randrange(1000)
        fallback = self.cluster[dice.choice(self.cluster.layout.brokers)]
        for broker in self.cluster.running_brokers:
            with suppress(OSError), Connection(broker.port, 0.3, broker.host) as connection:
                reply = connection.call(
                    "Metadata", topics=[{"name": topic.name}], allow_auto_topic_creation=False
                )
                if partitions := only(reply.topics).partitions:
                    leader = partitions[roll % len(partitions)].leader_id
                    return self.cluster.nodes.get(leader, fallback)
        return fallback

    def some_node(self, dice: Random) -> Node:
        """Favours the nodes whose loss forces an election."""
        match dice.randrange(4):
            case 0 | 1:
                return self.some_leader(dice)
            case 2:
                return max(self.controllers(), key=Node.last_controller_epoch)
            case _:
                return dice.choice([*self.cluster.nodes.values()])

    def controllers(self) -> list[Node]:
        return [self.cluster[n] for n in self.cluster.layout.controllers]
