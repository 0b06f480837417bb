"""Runs a sequence against both brokers, and lists where their replies differ."""

import itertools
import traceback
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from harness.node import Node

from .conversation import Conversation, Step
from .normalise import normalised
from .sequence import Run

_run_numbers = itertools.count(1)


@dataclass(frozen=True)
class Outcome:
    differences: list[str]  # Each reads "Api/label/path/to/field: Kafka's -> Paceline's".
    breakdowns: list[str]
    compared: set[tuple[str, int]]


def compare(run: Run, kafka: Node, paceline: Node) -> Outcome:
    prefix = f"run{next(_run_numbers)}-"
    with ThreadPoolExecutor() as pool:
        (expected, kafka_broke), (actual, paceline_broke) = pool.map(
            lambda node: _play(run, node, prefix), [kafka, paceline]
        )
    breakdowns = [
        f"The sequence broke off against {broker}: {trace}"
        for broker, trace in [("Kafka", kafka_broke), ("Paceline", paceline_broke)]
        if trace
    ]
    if not breakdowns and (not expected or expected.keys() != actual.keys()):
        breakdowns.append(f"No steps, or different ones: {expected.keys() ^ actual.keys()}")
    steps = [step for step in expected if step in actual]
    differences = [
        line
        for step in steps
        for line in _differences(f"{step.api}/{step.label}", expected[step], actual[step])
    ]
    return Outcome(differences, breakdowns, {(step.api, run.versions[step.api]) for step in steps})


def _play(run: Run, node: Node, prefix: str) -> tuple[dict[Step, Any], str | None]:
    with Conversation(node, run.versions, prefix) as talk:
        try:
            run.play(talk)
        except Exception:
            # The replies so far usually show why.
            return normalised(talk), traceback.format_exc()
        return normalised(talk), None


def _differences(path: str, kafka: Any, paceline: Any) -> Iterator[str]:
    if isinstance(kafka, dict) and isinstance(paceline, dict):
        for key in kafka | paceline:
            both = kafka.get(key, "absent"), paceline.get(key, "absent")
            yield from _differences(f"{path}/{key}", *both)
    elif kafka != paceline:
        yield f"{path}: {_shown(kafka)} -> {_shown(paceline)}"


def _shown(value: Any) -> str:
    return f"{value!s:.300}" or '""'
