"""Makes one node's reads, writes or syncs go wrong, through the library in faulty_disk.c."""

import os
from pathlib import Path
from typing import Literal

from .node import Node
from .process import output_of

Fault = Literal["stall-reads", "stall-writes", "stall-syncs", "fail-writes", "fail-syncs"]


class FaultyDisk:
    """Create it before the node starts."""

    def __init__(self, node: Node) -> None:
        self._data_dir = node.data_dir
        self._switches = node.data_dir.with_suffix(".faults")
        self._switches.mkdir()
        library = self._switches / "faulty_disk.so"
        source = Path(__file__).with_suffix(".c")
        output_of(["cc", "-shared", "-fPIC", "-Wall", "-Werror", "-o", library, source, "-ldl"])
        node.command = [
            "env",
            f"LD_PRELOAD={library}",
            f"DISK_FAULTS={self._switches}",
            # AddressSanitizer otherwise insists on being the first library.
            f"ASAN_OPTIONS={os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0",
            *node.command,
        ]

    def begin(self, fault: Fault, directory: Path | None = None) -> None:
        (self._switches / fault).symlink_to((directory or self._data_dir).resolve())

    def end(self, fault: Fault) -> None:
        (self._switches / fault).unlink()
