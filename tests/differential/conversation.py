"""One run of a sequence against one broker, and the replies that it keeps for comparison."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

from harness.connection import Connection
from harness.node import Node
from harness.wire import Struct

from .barrier import await_metadata

_FOR_THE_CONTROLLER = {
    "AlterClientQuotas",
    "AlterConfigs",
    "AlterPartitionReassignments",
    "AlterUserScramCredentials",
    "CreatePartitions",
    "CreateTopics",
    "DeleteTopics",
    "IncrementalAlterConfigs",
}


@dataclass(frozen=True)
class Step:
    api: str
    label: str


class Conversation(ExitStack):
    def __init__(self, node: Node, versions: Mapping[str, int], prefix: str) -> None:
        super().__init__()
        self.node = node
        self.versions = versions
        self.prefix = prefix
        self.replies: dict[Step, object] = {}
        self.aliases: dict[object, str] = {}
        self._connection = self.connect()
        self._metadata_may_lag = False

    def name(self, short: str) -> str:
        """A name for a topic or group that no other run uses."""
        return self.prefix + short

    def alias(self, generated: object, name: str) -> None:
        """Has an id that the broker made up compared by this name."""
        if generated not in ("", None, -1):
            self.aliases.setdefault(generated, f"<{name}>")

    def connect(self) -> Connection:
        return self.enter_context(self.node.connect())

    def ask(self, label: str, api: str, /, **fields: Any) -> Struct:
        """Sends a request at this run's version, and keeps the reply."""
        self._prepare_for(api)
        self._connection.send(api, self.versions[api], **fields)
        try:
            reply = self._connection.receive()
        except ConnectionError:
            reply, self._connection = Struct(connection="closed"), self.connect()
        self.keep(label, api, reply)
        return reply

    def begin(self, label: str, api: str, /, **fields: Any) -> Callable[[], Struct]:
        """Like `ask`, for a request that the broker holds. Call the result for the reply."""
        self._prepare_for(api)
        connection = self.connect()
        connection.send(api, self.versions[api], **fields)

        def finish() -> Struct:
            reply = connection.receive()
            self.keep(label, api, reply)
            return reply

        return finish

    def call(self, api: str, /, **fields: Any) -> Struct:
        """Sets up or polls, at the newest version. The reply is not compared."""
        self._prepare_for(api)
        return self._connection.call(api, **fields)

    def keep(self, label: str, api: str, observed: object) -> None:
        step = Step(api, label)
        assert step not in self.replies, f"{step} is in the sequence twice"
        self.replies[step] = observed

    def await_metadata(self) -> None:
        await_metadata(self.node)
        self._metadata_may_lag = False

    def _prepare_for(self, api: str) -> None:
        if api in _FOR_THE_CONTROLLER:
            self._metadata_may_lag = True
        elif self._metadata_may_lag:
            self.await_metadata()
