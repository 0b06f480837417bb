"""Running the mutations takes too long for CI, but they must not fall behind the source."""

from pathlib import Path

import pytest
from rules import MUTATIONS

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("mutation", MUTATIONS, ids=lambda mutation: mutation.name)
def test_a_mutation_still_fits_the_source(mutation):
    source = (ROOT / mutation.path).read_text()
    assert mutation.apply_to(source) != source
