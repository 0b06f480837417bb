"""Breaks one safety rule at a time in a scratch copy, and expects the simulator to notice."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from rules import MUTATIONS, Mutation

ROOT = Path(__file__).parents[2]


def make_scratch_copy(scratch: Path) -> None:
    for folder in ("bench", "cmake", "console", "packaging", "schemas", "sim", "src", "tests"):
        shutil.copytree(ROOT / folder, scratch / folder)
    for name in ("CMakeLists.txt", "CMakePresets.json"):
        shutil.copy(ROOT / name, scratch / name)
    (scratch / "build").mkdir()
    (scratch / "build/deps").symlink_to(ROOT / "build/deps")
    # A broken rule often leaves a variable unused.
    configure = ["cmake", "--preset", "release", "-DCMAKE_CXX_FLAGS=-w"]
    subprocess.run(configure, cwd=scratch, check=True, stdout=subprocess.DEVNULL)


def build(scratch: Path, jobs: int) -> None:
    command = ["cmake", "--build", "build/release", "-j", str(jobs), "--target", "paceline-sim"]
    built = subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=False)
    if built.returncode != 0:
        sys.exit(f"the scratch copy does not build:\n{built.stdout[-4000:]}")


def first_failure(simulator: Path, seeds: str, mutation: Mutation) -> tuple[str, str] | None:
    """The first seed that fails, and why."""
    run = subprocess.run(
        [simulator, "--seeds", seeds, *(["--transactions"] if mutation.needs_transactions else [])],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    if run.returncode == 0:
        return None
    seed = re.search(r"--seed (\d+)", run.stdout)
    reason = re.search(r"^FAILED: (?:seed \d+: )?(.*)", run.stdout, re.M)
    if not seed or not reason:
        sys.exit(f"the simulator failed without naming a seed:\n{run.stdout[-4000:]}")
    return seed[1], reason[1]


def is_caught(mutation: Mutation, scratch: Path, seeds: str, jobs: int) -> bool:
    file = scratch / mutation.path
    original = file.read_text()
    file.write_text(mutation.apply_to(original))
    build(scratch, jobs)
    file.write_text(original)
    failure = first_failure(scratch / "build/release/paceline-sim", seeds, mutation)
    if failure is None:
        print(f"MISSED {mutation.name}: seeds {seeds} all pass", flush=True)
        return False
    seed, reason = failure
    if first_failure(scratch / "unbroken-sim", f"{seed}..{seed}", mutation):
        sys.exit(f"seed {seed} fails with no rule broken, so it proves nothing")
    print(f"caught {mutation.name} at seed {seed}: {reason[:160]}", flush=True)
    return True


def main() -> int:
    by_name = {mutation.name: mutation for mutation in MUTATIONS}
    parser = argparse.ArgumentParser(prog="scripts/mutate", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(by_name))
    parser.add_argument("--seeds", default="1..1000", metavar="A..B")
    parser.add_argument("--jobs", type=int, default=os.cpu_count() or 1, help="for the compiler")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in by_name]:
        parser.error(f"there is no mutation named {unknown[0]}")
    chosen = [by_name[name] for name in options.names] or MUTATIONS

    with tempfile.TemporaryDirectory(prefix="paceline-mutants-") as folder:
        scratch = Path(folder)
        make_scratch_copy(scratch)
        build(scratch, options.jobs)
        shutil.copy(scratch / "build/release/paceline-sim", scratch / "unbroken-sim")
        caught = sum(is_caught(each, scratch, options.seeds, options.jobs) for each in chosen)
    print(f"The simulator caught {caught} of {len(chosen)} broken rules.")
    return 0 if caught == len(chosen) else 1


if __name__ == "__main__":
    sys.exit(main())
