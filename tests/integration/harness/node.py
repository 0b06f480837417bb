"""One `paceline serve` process, across any number of restarts."""

import re
import signal
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from .connection import Connection, Login
from .paths import PACELINE
from .ports import HOST
from .process import Command, Process
from .sandbox import Sandbox
from .waiting import PATIENCE_SECONDS, wait_for
from .wire import Struct

Settings = Mapping[str, str | int | Path]

_TAKEOVER = re.compile(r"is the active controller.*\(controller epoch (\d+)\)")


class Node:
    def __init__(
        self, sandbox: Sandbox, node_id: int, *, broker: bool, controller: bool, host: str = HOST
    ) -> None:
        self.id = node_id
        self.host = host
        self.is_broker = broker
        self.is_controller = controller
        self.port = sandbox.ports.take()
        self.controller_port = sandbox.ports.take()
        self.address = f"{host}:{self.port}"
        self.controller_address = f"{host}:{self.controller_port}"
        self.data_dir = sandbox.directory / f"data-{self.port}"
        self.properties_file = self.data_dir.with_suffix(".properties")
        self.command: Command = [PACELINE, "serve", self.properties_file]
        self.patience = PATIENCE_SECONDS
        self.login: Login | None = None  # For `connect` and `call`, on a listener with SASL PLAIN.
        self.is_frozen = False
        self.settings: dict[str, str | int | Path] = {}
        self._sandbox = sandbox
        self._lives: list[Process] = []
        self.configure(self._identity())

    def __repr__(self) -> str:
        return f"node {self.id}"

    def configure(self, settings: Settings) -> None:
        """Rewrites the properties file, which the node reads when it next starts."""
        self.settings.update(settings)
        lines = [f"{name}={value}\n" for name, value in self.settings.items()]
        self.properties_file.write_text("".join(lines))

    @property
    def process(self) -> Process:
        return self._lives[-1]

    def is_running(self) -> bool:
        return bool(self._lives) and self.process.is_running() and not self.is_frozen

    def launch(self) -> None:
        assert not self.is_running(), f"{self} is already running"
        self.is_frozen = False
        self._lives.append(self._sandbox.spawn(f"node-{self.id}", self.command))

    def freeze(self) -> None:
        self.process.send(signal.SIGSTOP)
        self.is_frozen = True
        threads = Path(f"/proc/{self.process.pid}/task")
        wait_for(
            f"every thread of {self} to stop",
            lambda: all("\nState:\tT" in path.read_text() for path in threads.glob("*/status")),
        )

    def thaw(self) -> None:
        self.process.send(signal.SIGCONT)
        self.is_frozen = False

    def connect(self, login: Login | None = None, source: str = "") -> Connection:
        connection = Connection(self.port, self.patience, self.host, source)
        login = login or self.login
        return connection.log_in(*login) if login else connection

    def call(self, api: str, version: int | None = None, /, **fields: Any) -> Struct:
        with self.connect() as connection:
            return connection.call(api, version, **fields)

    def log_of_all_lives(self) -> str:
        return "".join(life.log() for life in self._lives)

    def await_log(self, pattern: str) -> re.Match[str]:
        """Waits for the current process to log something that matches."""
        found = wait_for(
            f"{self} to log {pattern!r}", lambda: re.search(pattern, self.process.log())
        )
        assert found
        return found

    def last_controller_epoch(self) -> int:
        """The newest epoch in which this process took over as active controller, or -1."""
        return max(map(int, _TAKEOVER.findall(self.process.log())), default=-1)

    def segment_files(self, topic: str, partition: int = 0) -> list[Path]:
        """The file of a swap stands for the segments that it replaces."""
        files = sorted((self.data_dir / f"{topic}-{partition}").glob("*.*"))
        swaps = [path for path in files if path.suffix.startswith(".swap-")]
        swapped = [range(int(path.stem), int(path.suffix.removeprefix(".swap-"))) for path in swaps]
        logs = [path for path in files if path.suffix == ".log"]
        return sorted(swaps + [log for log in logs if not any(int(log.stem) in r for r in swapped)])

    def stored_bytes(self, topic: str, partition: int = 0) -> bytes:
        """Replicas may roll their segments at different offsets, so the files are joined."""
        while True:
            files = self.segment_files(topic, partition)
            try:
                return b"".join(path.read_bytes() for path in files)
            except FileNotFoundError:
                # Compaction or retention may have moved on since the listing.
                if self.segment_files(topic, partition) == files:
                    raise

    def _identity(self) -> Settings:
        listeners = {}
        if self.is_broker:
            listeners["broker"] = f"PLAINTEXT://{self.address}"
        if self.is_controller:
            listeners["controller"] = f"CONTROLLER://{self.controller_address}"
        return {
            "node.id": self.id,
            "process.roles": ",".join(listeners),
            "listeners": ",".join(listeners.values()),
            "controller.listener.names": "CONTROLLER",
            "log.dirs": self.data_dir,
        }
