"""Measures Paceline and Apache Kafka side by side."""

import argparse

from harness.paths import ROOT

from . import consuming, failures, footprint, producing, report, saturation, scaling
from .contenders import KAFKA, PACELINE
from .results import Results
from .session import Session

# In order: those that restart brokers come after those that need them warm.
_PARTS = {
    part.__name__: part
    for part in (
        producing.large_batches,
        producing.small_batches,
        producing.one_at_a_time,
        producing.steady,
        producing.variations,
        producing.many_partitions,
        producing.kafkas_tools,
        consuming.reading,
        failures.failover,
        failures.refill,
        footprint.footprint,
        scaling.scaling,
        saturation.saturation,
    )
}
_BOUNDS = [*producing.BOUNDS, *scaling.BOUNDS]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(_PARTS)}")
    parser.add_argument("--runs", type=int, default=3, help="samples of each figure (default 3)")
    parser.add_argument(
        "--warm-up",
        type=float,
        default=60,
        metavar="SECONDS",
        help="for Kafka, on each load (default 60)",
    )
    parser.add_argument("--without-kafka", action="store_true", help="for tuning")
    parser.add_argument(
        "--publish",
        action="store_true",
        help="measure nothing, and write the last results into docs/",
    )
    options = parser.parse_args()
    if unknown := [name for name in options.parts if name not in _PARTS]:
        parser.error(f"there is no part named {unknown[0]}")
    if options.runs < 1 or options.warm_up < 0:
        parser.error("give at least one run, and a warm-up that is not negative")

    results = Results(ROOT / "build/bench-results.json")
    if options.publish:
        if not any(figure.ratio() for figure in results.figures.values()):
            parser.error("nothing has been compared with Kafka yet")
        return report.publish([*results.figures.values()], _BOUNDS, ROOT / "docs/performance.md")

    names = [PACELINE] if options.without_kafka else [PACELINE, KAFKA]
    session = Session(results, names, options.runs, options.warm_up)
    try:
        for name, part in _PARTS.items():
            if name in options.parts or not options.parts:
                part(session)
    finally:
        session.stop_contenders()
    fresh = [*results.fresh.values()]
    print(f"\n{report.table_of(fresh)}\n{report.table_of_bounds(_BOUNDS, fresh)}")


main()
