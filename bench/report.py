"""The tables and the charts of docs/performance.md."""

import math
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure as Canvas

from .contenders import KAFKA, PACELINE, RELAY
from .results import Bound, Figure

_TABLE = re.compile(r"(?<=<!-- scripts/bench --publish writes this table. -->\n\n)(\|.*\n)*")
_COLOURS = {PACELINE: "#1f6fb2", KAFKA: "#8a8a8a", RELAY: "#9fc5e8"}


def _number(value: float) -> str:
    """Three significant digits."""
    decimals = 2 - math.floor(math.log10(value)) if value > 0 else 0
    return f"{round(value, decimals):,.{max(decimals, 0)}f}"


def _cell(figure: Figure, contender: str) -> str:
    samples = figure.samples.get(contender, [])
    if len(samples) < 2:
        return "".join(map(_number, samples))
    return f"{_number(figure.median(contender))} ({_number(min(samples))}–{_number(max(samples))})"


def _markdown(rows: Iterable[Sequence[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def table_of(figures: Iterable[Figure]) -> str:
    rows = [["Load", "Unit", PACELINE, KAFKA, RELAY, "Times better", "Target"], ["---"] * 7]
    for figure in figures:
        ratio, target = figure.ratio(), figure.target
        verdict = (
            f"{target:g}{', **missed**' if ratio < target else ''}" if ratio and target else ""
        )
        cells = [_cell(figure, contender) for contender in _COLOURS]
        rows.append([figure.load, figure.unit, *cells, _number(ratio) if ratio else "", verdict])
    return _markdown(rows)


def table_of_bounds(bounds: Iterable[Bound], figures: Sequence[Figure]) -> str:
    """Empty if none of them has been measured."""
    rows = []
    for bound in bounds:
        if multiples := bound.multiples(figures):
            verdict = f"{bound.most:g}{', **missed**' if multiples[0] > bound.most else ''}"
            rows.append([bound.name, bound.unit, *map(_number, multiples), verdict])
    heads = ["Load", "Unit", "Times its median", "Times its best sample", "At most"]
    return _markdown([heads, ["---"] * len(heads), *rows]) if rows else ""


def _draw_ratios(figures: Sequence[Figure]) -> Canvas:
    compared = [(figure, ratio) for figure in figures if (ratio := figure.ratio())]
    canvas = Canvas(figsize=(9, 0.26 * len(compared) + 1), layout="constrained")
    axes = canvas.add_subplot(
        xscale="log", xlabel="Times better than Kafka. A tick marks the target."
    )
    for place, (figure, ratio) in enumerate(compared):
        is_short = ratio < (figure.target or 1)
        axes.barh(place, ratio - 1, left=1, color="#d1791f" if is_short else _COLOURS[PACELINE])
        axes.text(
            max(ratio, figure.target or 1) * 1.06, place, _number(ratio), va="center", fontsize=8
        )
        if figure.target:
            axes.plot(figure.target, place, "k|")
    axes.set_yticks(range(len(compared)), [f"{f.load} ({f.unit})" for f, _ in compared], fontsize=8)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(x=0.08, y=0.01)
    axes.invert_yaxis()
    return canvas


def _draw_costs(figures: Sequence[Figure]) -> Canvas:
    costs = [f for f in figures if f.unit == "CPU-s/GB" and f.ratio()]
    canvas = Canvas(figsize=(9, 0.5 * len(costs) + 1), layout="constrained")
    axes = canvas.add_subplot(xscale="log", xlabel="The nodes' CPU seconds per GB. Less is better.")
    for shift, (contender, colour) in enumerate(_COLOURS.items(), start=-1):
        bars = {
            n + shift * 0.28: f.median(contender)
            for n, f in enumerate(costs)
            if contender in f.samples
        }
        axes.barh([*bars], [*bars.values()], height=0.26, color=colour, label=contender)
    axes.set_yticks(range(len(costs)), [figure.load for figure in costs], fontsize=8)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.invert_yaxis()
    axes.legend()
    return canvas


def publish(figures: Sequence[Figure], bounds: Iterable[Bound], page: Path) -> None:
    text, tables = page.read_text(), [table_of(figures), table_of_bounds(bounds, figures)]
    assert len(_TABLE.findall(text)) == len(tables), f"{page} needs a place for each table"
    page.write_text(_TABLE.sub(lambda _: tables.pop(0), text))
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "paceline"}):
        for name, canvas in {"ratios": _draw_ratios(figures), "cpu": _draw_costs(figures)}.items():
            canvas.savefig(page.parent / f"charts/{name}.svg", metadata={"Date": None})
