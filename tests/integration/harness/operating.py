"""Paceline's own commands, as an operator types them."""

import json
import shlex
from typing import Any

from .cluster import Cluster
from .node import Node
from .paths import PACELINE
from .process import Command, run

NO = 3  # The exit status of a command that worked, and whose answer is no.


def command_for(cluster: Cluster, line: str) -> Command:
    return [PACELINE, *shlex.split(line), "--bootstrap-server", cluster.bootstrap]


def operate(cluster: Cluster, line: str, status: int = 0) -> str:
    """What it printed, or for a failure its complaint."""
    result = run(command_for(cluster, line))
    assert result.returncode == status, f"{line}:\n{result.stdout}{result.stderr}"
    return result.stdout if status in (0, NO) else result.stderr


def ask(cluster: Cluster, line: str, status: int = 0) -> Any:
    return json.loads(operate(cluster, f"{line} --json", status))


def complaint_of(node: Node) -> str:
    """Why a node does not start, which it must say in one line."""
    result = run(node.command)
    complaints = [line for line in result.stderr.splitlines() if line.startswith("paceline: ")]
    assert (result.returncode, len(complaints)) == (1, 1), result.stderr
    return complaints[0]
