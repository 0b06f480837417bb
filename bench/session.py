"""What every part of the benchmark is given."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import TypeVar

from .contenders import KAFKA, Contender, running
from .results import Results

T = TypeVar("T")


@dataclass
class Session:
    results: Results
    names: list[str]
    runs: int
    warm_up_seconds: float
    _stack: ExitStack = field(default_factory=ExitStack)
    _shared: list[Contender] = field(default_factory=list)

    def contenders(self) -> list[Contender]:
        """They stay up from part to part, so that the JVMs stay warm."""
        if not self._shared:
            self._shared = [self._stack.enter_context(running(name)) for name in self.names]
        return self._shared

    def stop_contenders(self) -> None:
        self._stack.close()
        self._shared = []

    def in_turn(self, entrants: list[T]) -> Iterator[T]:
        """Each as often as there are runs, so that a change in the machine falls on all alike."""
        for _ in range(self.runs):
            yield from entrants

    def warm_up(self, load: Callable[[Contender], object], share: float = 1) -> None:
        for contender in self.contenders():
            seconds = share * self.warm_up_seconds if contender.name == KAFKA else 0
            end = time.monotonic() + seconds
            load(contender)
            while time.monotonic() < end:
                load(contender)
