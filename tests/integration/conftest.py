from collections.abc import Iterator

import pytest
from harness.cluster import ONE_NODE, SEPARATE_CONTROLLER, Cluster
from harness.paths import PACELINE, TOOLS
from harness.sandbox import Sandbox


@pytest.fixture(scope="session", autouse=True)
def _programs_are_built() -> None:
    for needed in (PACELINE, TOOLS / "jars"):
        if not needed.exists():
            pytest.exit(f"{needed} is missing: run scripts/test", returncode=1)


@pytest.fixture
def sandbox() -> Iterator[Sandbox]:
    with Sandbox() as sandbox:
        yield sandbox


@pytest.fixture
def cluster(sandbox: Sandbox) -> Cluster:
    """Brokers 1, 2 and 3 and a separate controller, for this test alone to break."""
    return Cluster(sandbox).start()


@pytest.fixture(scope="module")
def shared_node() -> Iterator[Cluster]:
    """A one-node cluster for the tests of a file that stop nothing."""
    with Sandbox() as sandbox:
        yield Cluster(sandbox, ONE_NODE).start()


@pytest.fixture(scope="module")
def shared_cluster() -> Iterator[Cluster]:
    """Brokers 1, 2 and 3 and a separate controller, for the tests of a file that stop nothing."""
    with Sandbox() as sandbox:
        yield Cluster(sandbox, SEPARATE_CONTROLLER, shards=3).start()
