"""Deals faults into episodes, and plays the faults of an episode side by side."""

import time
from collections.abc import Collection, Iterator
from random import Random
from typing import NamedTuple

from .faults import DESTRUCTIVE, HARMLESS_TO_DATA, Fault, Steps, after
from .scene import Scene

_LONGEST_EPISODE_SECONDS = 120


class Planned(NamedTuple):
    delay: float
    fault: Fault
    # Each fault has its own dice, so that timing cannot change what the others draw.
    seed: int


def plan(dice: Random, without: Collection[str] = ()) -> Iterator[list[Planned]]:
    """With min ISR 2 the promises allow one replica to lose data, so an episode harms one disk."""
    harmless = _deal(dice, [f for f in HARMLESS_TO_DATA if f.__name__ not in without])
    destructive = _deal(dice, [f for f in DESTRUCTIVE if f.__name__ not in without])
    while True:
        faults = [
            next(destructive, None),
            *(next(harmless, None) for _ in range(dice.randint(2, 6))),
        ]
        yield [
            Planned(dice.uniform(0, 4), fault, dice.getrandbits(64)) for fault in faults if fault
        ]


def _deal(dice: Random, faults: list[Fault]) -> Iterator[Fault]:
    """Every kind comes up before any repeats, which lets a short run meet most of them."""
    while faults:
        yield from dice.sample(faults, len(faults))


def play(scene: Scene, episode: list[Planned]) -> None:
    """Returns once every fault has been undone."""

    def steps_of(planned: Planned) -> Steps:
        yield after(planned.delay)
        scene.faults[planned.fault.__name__] += 1
        yield from planned.fault(scene, Random(planned.seed))

    is_overdue = after(_LONGEST_EPISODE_SECONDS)
    waiting = {steps: next(steps) for steps in map(steps_of, episode)}
    while waiting:
        scene.cluster.sandbox.check_health()
        assert not is_overdue(), "a node has not exited since it was told to"
        for steps in [*waiting]:
            # A node that was found free is claimed in the same pass, before another fault looks.
            if waiting[steps]():
                if condition := next(steps, None):
                    waiting[steps] = condition
                else:
                    del waiting[steps]
        time.sleep(0.02)
