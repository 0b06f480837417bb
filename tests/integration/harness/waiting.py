"""Waits for conditions. The limits only turn a hang into a failure: they are not targets."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

PATIENCE_SECONDS = 30.0

# Checks that raise when waiting on has become pointless, as it has once a node has crashed.
tripwires: list[Callable[[], None]] = []


def wait_for(
    what: str,
    observe: Callable[[], T],
    accept: Callable[[T], object] = bool,
    seconds: float = PATIENCE_SECONDS,
) -> T:
    """Returns the first accepted observation. An OSError, such as a refusal, means "not yet"."""
    start = time.monotonic()
    while True:
        for tripwire in tripwires:
            tripwire()
        last: object
        try:
            last = observed = observe()
            if accept(observed):
                return observed
        except OSError as error:
            last = error
        waited = time.monotonic() - start
        if waited > seconds:
            raise AssertionError(f"waited {waited:.0f} s for {what}; last saw {last!r:.3000}")
        time.sleep(max(0.003, waited / 20))


def wait_for_value(what: str, observe: Callable[[], object], expected: object) -> None:
    wait_for(f"{what} to be {expected!r:.500}", observe, lambda seen: seen == expected)


def assert_stays(
    what: str, observe: Callable[[], object], expected: object, seconds: float = 1.0
) -> None:
    """Watches for something that must not happen. A slow machine can only make this pass."""
    end = time.monotonic() + seconds
    while True:
        seen = observe()
        assert seen == expected, f"{what} should have stayed {expected!r}, but became {seen!r}"
        if time.monotonic() > end:
            return
        time.sleep(0.02)
