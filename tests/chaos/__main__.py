"""The command line. tests/chaos/run starts this inside new namespaces."""

import argparse
import random
import sys
import traceback
from contextlib import closing

from harness.cluster import THREE_COMBINED, THREE_CONTROLLERS
from harness.paths import PACELINE
from harness.sandbox import Sandbox

from .episodes import plan
from .faults import DESTRUCTIVE, HARMLESS_TO_DATA
from .network import Network, prepare_namespace
from .trial import Trial

LAYOUTS = {"combined": THREE_COMBINED, "separate": THREE_CONTROLLERS}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tests/chaos/run")
    parser.add_argument("--seconds", type=int, default=60, help="in all; default: 60")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: any")
    parser.add_argument("--layout", choices=LAYOUTS, help="default: each for half of the time")
    parser.add_argument(
        "--without",
        action="append",
        default=[],
        choices=[fault.__name__ for fault in HARMLESS_TO_DATA + DESTRUCTIVE],
        help="leave out this kind of fault; may be repeated",
    )
    return parser.parse_args()


def passes(name: str, seed: int, without: list[str], seconds: float) -> bool:
    layout, dice = LAYOUTS[name], random.Random(f"{seed} {name}")
    hosts = {*layout.brokers, *layout.controllers}
    with closing(Network(hosts)) as network, Sandbox() as sandbox:
        trial = Trial(sandbox, network, layout, dice)
        try:
            trial.run(plan(dice, without), seconds)
        except Exception:
            sandbox.keeps_files = True
            trial.scene.note("FAILED")
            print(*trial.scene.timeline, traceback.format_exc(), sep="\n")
            print(f"Logs and data are in {sandbox.directory}. The same faults again:")
            options = "".join(f" --without {fault}" for fault in without)
            print(f"tests/chaos/run --seed {seed} --layout {name} --seconds {seconds:.0f}{options}")
            return False
        faults = trial.scene.faults
        kinds = ", ".join(f"{kind} {count}" for kind, count in sorted(faults.items()))
        print(
            f"{name}: passed with {trial.writes_acknowledged()} writes acknowledged,",
            f"{trial.leader_changes()} leader changes and {faults.total()} faults ({kinds})",
            flush=True,
        )
        return True


def main() -> int:
    arguments = parse_arguments()
    if not PACELINE.exists():
        sys.exit(f"{PACELINE} is missing: run scripts/build")
    prepare_namespace()
    print(f"seed {arguments.seed}", flush=True)
    names = [arguments.layout] if arguments.layout else [*LAYOUTS]
    seconds = arguments.seconds / len(names)
    return (
        0 if all(passes(name, arguments.seed, arguments.without, seconds) for name in names) else 1
    )


sys.exit(main())
