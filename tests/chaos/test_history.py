"""The checker passes a sound history, and names what is wrong with each doctored one."""

import pytest

from .history import History, Read, Write

LOG = ["a0", "b0", "a1", "b1"]


def history_of(log: list[str]) -> History:
    """Clients that were told exactly this."""
    return History(
        [Write(value[0], int(value[1]), offset, value) for offset, value in enumerate(log)],
        {"consumer": [Read(offset, value) for offset, value in enumerate(log)]},
    )


def verdict(history: History, log: list[str]) -> set[str]:
    return {violation.kind for violation in history.violations(log)}


@pytest.mark.parametrize("log", [LOG, ["b0", "b1", "a0", "a3"], []])
def test_producers_may_interleave_in_any_way(log: list[str]) -> None:
    assert verdict(history_of(log), log) == set()


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (["a0", "b0", "a1"], {"lost"}),
        (["a0", "a1", "b1"], {"lost", "moved"}),
        (["b0", "a0", "a1", "b1"], {"moved"}),
        ([*LOG, "a0"], {"duplicated"}),
        ([*LOG, "c0"], {"invented"}),
        (["a0", "b0", "A1", "b1"], {"lost", "invented"}),
    ],
)
def test_a_log_that_differs_from_the_acknowledgements(log: list[str], expected: set[str]) -> None:
    assert verdict(History(history_of(LOG).writes), log) == expected


@pytest.mark.parametrize(
    ("log", "expected"), [(["a0"], set()), ([], {"lost"}), (["a0", "a0"], {"duplicated"})]
)
def test_a_write_acknowledged_without_an_offset(log: list[str], expected: set[str]) -> None:
    assert verdict(History([Write("a", 0, None, "a0")]), log) == expected


def test_writes_out_of_order_though_acknowledged_where_they_are() -> None:
    log = ["a1", "b0", "a0"]
    assert verdict(history_of(log), log) == {"reordered"}


def test_two_writes_acknowledged_at_one_offset() -> None:
    history = history_of(LOG)
    history.writes.append(Write("a", 2, 3, "a2"))
    assert verdict(history, LOG) == {"lost"}


@pytest.mark.parametrize(
    ("reads", "expected"),
    [
        ([*enumerate(LOG), (4, "a2")], "vanished"),
        ([(0, "a0"), (1, "a1")], "changed"),
        ([(0, "a0"), (2, "a1")], "skipped"),
        ([(1, "b0")], "skipped"),
        ([(0, "a0"), (1, "b0"), (1, "b0")], "repeated"),
    ],
)
def test_one_consumer_of_two_saw_something_else(
    reads: list[tuple[int, str]], expected: str
) -> None:
    history = history_of(LOG)
    history.reads["other"] = [Read(*read) for read in reads]
    assert verdict(history, LOG) == {expected}
