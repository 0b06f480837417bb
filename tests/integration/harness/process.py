"""Child processes: those that run to their end, and those that run beside a test."""

import contextlib
import os
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .waiting import PATIENCE_SECONDS, wait_for

Command = Sequence[str | int | Path]

_TESTS_OWN_VARIABLES = ("PACELINE_BIN", "PACELINE_EVERY_VERSION", "PACELINE_KEEP_DATA")


def tied_to_this_process(command: Command) -> list[str]:
    # Nothing outlives the test run, even when that is killed before it can clean up.
    return ["setpriv", "--pdeathsig", "KILL", *_without_settings(), *map(str, command)]


def _without_settings() -> list[str]:
    """A KAFKA_LOG_DIRS in the developer's shell would send the tests' nodes to real data."""
    unset = [
        f"--unset={name}"
        for name in os.environ
        if name.startswith(("KAFKA_", "PACELINE_")) and name not in _TESTS_OWN_VARIABLES
    ]
    return ["env", *unset] if unset else []


def run(command: Command, stdin: str = "") -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(
            tied_to_this_process(command),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=3 * PATIENCE_SECONDS,
        )
    except subprocess.TimeoutExpired as expired:
        said = (expired.stderr or b"").decode(errors="replace")
        raise AssertionError(f"{command} did not finish:\n{said[-5000:]}") from None


def output_of(command: Command, stdin: str = "") -> str:
    result = run(command, stdin)
    said = result.stdout[-2000:] + result.stderr[-5000:]
    assert result.returncode == 0, f"{command} exited with {result.returncode}:\n{said}"
    return result.stdout


class Process:
    """Runs in a process group of its own, with its output in two files."""

    def __init__(self, command: Command, output_stem: Path) -> None:
        self.name = output_stem.name
        self._stdout = output_stem.with_suffix(".out")
        self._stderr = output_stem.with_suffix(".err")
        self._exit_expected = False
        self._bytes_taken = 0
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            self._child = subprocess.Popen(
                tied_to_this_process(command),
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )

    @property
    def pid(self) -> int:
        return self._child.pid

    def is_running(self) -> bool:
        return self._child.poll() is None

    def printed_lines(self) -> list[str]:
        """Leaves out a last line that is still being written."""
        return self._stdout.read_text(errors="replace").split("\n")[:-1]

    def take_new_lines(self) -> list[str]:
        """The whole lines printed since the last call, for output too long to read repeatedly."""
        with self._stdout.open("rb") as output:
            output.seek(self._bytes_taken)
            whole, newline, _ = output.read().rpartition(b"\n")
        self._bytes_taken += len(whole + newline)
        return (whole + newline).decode(errors="replace").split("\n")[:-1]

    def log(self) -> str:
        return self._stderr.read_text(errors="replace")

    def check_health(self) -> None:
        assert self._exit_expected or self.is_running(), (
            f"{self.name} exited by itself with status {self._child.returncode}:\n"
            + self.log()[-3000:]
        )

    def send(self, number: signal.Signals) -> None:
        self.check_health()
        self._child.send_signal(number)

    def end_with(self, number: signal.Signals) -> None:
        self.send(number)
        self.expect_exit()

    def expect_exit(self) -> None:
        self._exit_expected = True

    def close_input(self) -> None:
        assert self._child.stdin is not None
        self._child.stdin.close()

    def await_exit(self) -> int:
        self.expect_exit()
        wait_for(f"{self.name} to exit", lambda: not self.is_running())
        return self._child.returncode

    def destroy(self) -> None:
        self.expect_exit()
        # Once the child has been reaped, its id may come to name someone else's group.
        if self._child.returncode is None:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.pid, signal.SIGKILL)
        self._child.wait()
        self.close_input()
