"""Both layouts, with a seed that deals every kind of fault in their first two episodes."""

import subprocess
from pathlib import Path

import pytest

MACHINE_CANNOT = 77


@pytest.mark.slow
def test_no_acknowledged_or_seen_record_is_harmed() -> None:
    command = [str(Path(__file__).with_name("run")), "--seed", "2", "--seconds", "30"]
    result = subprocess.run(
        ["setpriv", "--pdeathsig", "KILL", *command], capture_output=True, text=True, timeout=900
    )
    if result.returncode == MACHINE_CANNOT:
        pytest.skip(result.stderr)
    print(result.stdout, result.stderr)
    assert result.returncode == 0
