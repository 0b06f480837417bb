"""The samples of each figure, kept in a file so that parts can be measured one at a time."""

import json
import statistics
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .contenders import KAFKA, PACELINE

_HIGHER_IS_BETTER = {"MB/s"}


@dataclass
class Figure:
    load: str
    unit: str
    target: float | None = None  # As times better than Kafka.
    samples: dict[str, list[float]] = field(default_factory=dict)

    def median(self, contender: str) -> float:
        return statistics.median(self.samples[contender])

    def ratio(self) -> float | None:
        if not {PACELINE, KAFKA} <= self.samples.keys():
            return None
        ratio = self.median(PACELINE) / self.median(KAFKA)
        return ratio if self.unit in _HIGHER_IS_BETTER else 1 / ratio


@dataclass(frozen=True)
class Bound:
    """Paceline's figure for a load may be at most so many times another figure."""

    name: str
    unit: str
    most: float
    load: str
    base_load: str
    base_contender: str = PACELINE

    def multiples(self, figures: Iterable[Figure]) -> tuple[float, float] | None:
        """Of the base's median and of its best sample, if both figures have been measured."""
        samples = {f.load: f.samples for f in figures if f.unit == self.unit}
        own = samples.get(self.load, {}).get(PACELINE)
        base = samples.get(self.base_load, {}).get(self.base_contender)
        if not own or not base:
            return None
        median = statistics.median(own)
        return median / statistics.median(base), median / min(base)


class Results:
    """A figure that is measured again loses all its earlier samples, so a ratio is from one run."""

    def __init__(self, path: Path) -> None:
        self._path = path
        stored = json.loads(path.read_text()) if path.exists() else []
        self.figures = {(f["load"], f["unit"]): Figure(**f) for f in stored}
        self.fresh: dict[tuple[str, str], Figure] = {}

    def add(
        self, contender: str, load: str, unit: str, value: float, target: float | None = None
    ) -> None:
        figure = self.fresh.setdefault((load, unit), Figure(load, unit, target))
        figure.samples.setdefault(contender, []).append(value)
        self.figures[load, unit] = figure
        self._path.write_text(json.dumps([asdict(f) for f in self.figures.values()], indent=1))
        print(f"{load}: {contender} {value:.4g} {unit}", flush=True)
