"""A file system that a test can fill, mounted where nothing else on the machine sees it."""

import os
from pathlib import Path

import pytest

from .node import Node
from .process import Command, run
from .sandbox import Sandbox
from .waiting import wait_for


class SmallDisk:
    """Becomes the node's data directory, and lasts across its restarts."""

    def __init__(self, sandbox: Sandbox, node: Node, size: int) -> None:
        mount_point = node.data_dir.with_suffix(".mount")
        mount_point.mkdir()
        unshare: Command = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
        mount: Command = ["mount", "-t", "tmpfs", "-o", f"size={size}", "tmpfs", mount_point]
        if (probe := run([*unshare, *mount])).returncode != 0:
            pytest.skip(f"a small disk needs root or unprivileged user namespaces: {probe.stderr}")
        holder = sandbox.spawn(
            "small-disk", [*unshare, "sh", "-ec", '"$@"; echo mounted; exec cat', "sh", *mount]
        )
        wait_for("the small disk to be mounted", holder.printed_lines)
        # This leads into the holder's mount namespace from outside it.
        self._root = Path(f"/proc/{holder.pid}/root{mount_point}")
        (self._root / "data").mkdir()
        node.data_dir.symlink_to(self._root / "data")
        self._ballast = self._root / "ballast"
        self._ballast.touch()

    def free_bytes(self) -> int:
        status = os.statvfs(self._root)
        return status.f_bavail * status.f_frsize

    def leave_free(self, free: int) -> None:
        size = self._ballast.stat().st_size + self.free_bytes() - free
        with self._ballast.open("r+b") as ballast:
            ballast.truncate(size)
            os.posix_fallocate(ballast.fileno(), 0, size)

    def make_room(self) -> None:
        os.truncate(self._ballast, 0)
