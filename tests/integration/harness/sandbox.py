"""Owns the directory, ports and processes of one test, and leaves nothing behind."""

import os
import shutil
import tempfile
from pathlib import Path
from typing import ClassVar, Self

from . import waiting
from .ports import PortBlock
from .process import Command, Process

_LOG_LINES_SHOWN = 80


class Sandbox:
    open: ClassVar[list["Sandbox"]] = []

    def __init__(self) -> None:
        self.directory = Path(tempfile.mkdtemp(prefix="paceline-test-"))
        self.ports = PortBlock()
        self.keeps_files = bool(os.environ.get("PACELINE_KEEP_DATA"))
        self._processes: list[Process] = []
        Sandbox.open.append(self)
        waiting.tripwires.append(self.check_health)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        Sandbox.open.remove(self)
        waiting.tripwires.remove(self.check_health)
        for process in self._processes:
            process.destroy()
        self.ports.release()
        if not self.keeps_files:
            shutil.rmtree(self.directory)

    def spawn(self, name: str, command: Command) -> Process:
        process = Process(command, self.directory / f"{len(self._processes):02}-{name}")
        self._processes.append(process)
        return process

    def check_health(self) -> None:
        for process in self._processes:
            process.check_health()

    def check_sanitizers(self) -> None:
        """The thread and undefined-behaviour sanitizers report and then let the process go on."""
        for process in self._processes:
            log = process.log()
            assert "Sanitizer" not in log and "runtime error:" not in log, f"{process.name}:\n{log}"

    def log_tails(self) -> list[tuple[str, str]]:
        return [
            (f"{self.directory / process.name}.err", "\n".join(lines[-_LOG_LINES_SHOWN:]))
            for process in self._processes
            if (lines := process.log().splitlines())
        ]
