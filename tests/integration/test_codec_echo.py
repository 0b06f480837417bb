"""Paceline's codec reproduces, byte for byte, random messages that kafka-clients encoded."""

import pytest
from harness.apis import SERVED
from harness.clients import JVM
from harness.paths import CODEC_ECHO
from harness.process import output_of

pytestmark = pytest.mark.slow

SEEDS = 60


@pytest.fixture(scope="module")
def verdicts() -> dict[str, str]:
    versions = [f"{api}:{version}" for api, served in SERVED.items() for version in served]
    report = output_of([*JVM, "CodecCheck", CODEC_ECHO, SEEDS, *versions])
    return dict(line.split(": ", 1) for line in report.splitlines())


@pytest.mark.parametrize("direction", ["Request", "Response"])
@pytest.mark.parametrize("api", SERVED)
def test_every_version_comes_back_unchanged(
    verdicts: dict[str, str], api: str, direction: str
) -> None:
    by_version = {version: verdicts[f"{api}{direction} v{version}"] for version in SERVED[api]}
    problems = [
        f"v{version}: {verdict}" for version, verdict in by_version.items() if verdict != "ok"
    ]
    assert not problems, "\n".join(problems)
