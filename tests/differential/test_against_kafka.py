"""Paceline answers as Kafka does, but for the intended differences."""

import functools
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase

import pytest
from harness.apis import SERVED
from harness.sandbox import Sandbox

from .brokers import start_kafka, start_paceline
from .comparison import Outcome, compare
from .intended import INTENDED
from .sequence import Run
from .sequences import RUNS

pytestmark = pytest.mark.slow

OutcomeOf = Callable[[Run], Outcome]


@pytest.fixture(scope="module")
def outcome_of() -> Iterator[OutcomeOf]:
    """Plays a run when it is first asked for, so any test here can be selected alone."""
    with Sandbox() as sandbox:
        paceline, kafka = start_paceline(sandbox), start_kafka(sandbox)
        yield functools.cache(lambda run: compare(run, kafka, paceline))
        sandbox.check_health()
        sandbox.check_sanitizers()


@pytest.mark.parametrize("run", RUNS, ids=lambda run: run.name)
def test_replies_agree(outcome_of: OutcomeOf, run: Run) -> None:
    outcome = outcome_of(run)

    patterns = [pattern for patterns in INTENDED.values() for pattern in patterns]
    unintended = [
        line for line in outcome.differences if not any(fnmatchcase(line, p) for p in patterns)
    ]
    if problems := unintended + outcome.breakdowns:
        pytest.fail("\n".join(["Kafka -> Paceline", *problems]), pytrace=False)


def test_every_request_is_compared_at_its_oldest_and_newest_version(outcome_of: OutcomeOf) -> None:
    compared = {request for run in RUNS for request in outcome_of(run).compared}

    required = {(api, served[end]) for api, served in SERVED.items() for end in (0, -1)}
    assert required - compared == set()


def test_every_intended_difference_still_shows(outcome_of: OutcomeOf) -> None:
    seen = [line for run in RUNS for line in outcome_of(run).differences]

    patterns = [pattern for patterns in INTENDED.values() for pattern in patterns]
    assert [p for p in patterns if not any(fnmatchcase(line, p) for line in seen)] == []
