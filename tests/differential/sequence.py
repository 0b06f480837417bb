"""Registers sequences, each as one run at the oldest versions and one at the newest."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from harness.apis import SERVED

from .conversation import Conversation

Sequence = Callable[[Conversation], None]

_LONGEST_HISTORY = max(len(versions) for versions in SERVED.values())
_VERSIONS_BACK = {"oldest": _LONGEST_HISTORY, "newest": 0}
if os.environ.get("PACELINE_EVERY_VERSION"):
    _VERSIONS_BACK |= {f"{back}_back": back for back in range(1, _LONGEST_HISTORY - 1)}


@dataclass(frozen=True, eq=False)
class Run:
    name: str
    play: Sequence
    versions: dict[str, int]


RUNS: list[Run] = []


def sequence(**oldest_usable: int) -> Callable[[Sequence], Sequence]:
    """A sequence about a later feature names the version that brought it: `JoinGroup=5`."""
    assert oldest_usable.keys() <= SERVED.keys()

    def register(play: Sequence) -> Sequence:
        for age, back in _VERSIONS_BACK.items():
            versions = {
                api: max(served[-1] - back, oldest_usable.get(api, served[0]))
                for api, served in SERVED.items()
            }
            area = play.__module__.rpartition(".")[2]
            RUNS.append(Run(f"{area}.{play.__name__}-{age}", play, versions))
        return play

    return register
