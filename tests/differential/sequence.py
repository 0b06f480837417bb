"""Registers sequences, each as one run at the oldest versions and one at the newest."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from harness.apis import SERVED
from harness.transactions import NEWER_PROTOCOL_SINCE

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
        _add_runs(play, "", {api: range(v, SERVED[api].stop) for api, v in oldest_usable.items()})
        return play

    return register


def under_both_protocols(**oldest_usable: int) -> Callable[[Sequence], Sequence]:
    """Like `sequence`, once for each protocol of transactions, since no client mixes them."""
    usable = SERVED | {api: range(v, SERVED[api].stop) for api, v in oldest_usable.items()}
    older = {api: range(usable[api].start, v) for api, v in NEWER_PROTOCOL_SINCE.items()}
    newer = {api: range(v, usable[api].stop) for api, v in NEWER_PROTOCOL_SINCE.items()}

    def register(play: Sequence) -> Sequence:
        _add_runs(play, "-older", usable | older)
        _add_runs(play, "-newer", usable | newer)
        return play

    return register


def _add_runs(play: Sequence, variant: str, narrowed: dict[str, range]) -> None:
    area = play.__module__.rpartition(".")[2]
    for age, back in _VERSIONS_BACK.items():
        versions = {api: max(each[-1] - back, each[0]) for api, each in (SERVED | narrowed).items()}
        RUNS.append(Run(f"{area}.{play.__name__}{variant}-{age}", play, versions))
