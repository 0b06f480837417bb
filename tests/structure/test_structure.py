"""Rules about the shape of the source that the compiler cannot enforce."""

import re
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = re.findall(r"^paceline_layer\((\w+)", (ROOT / "src/CMakeLists.txt").read_text(), re.M)

# These take events and return effects, and so may not even see the interfaces for I/O.
LOGIC = {"metadata", "security", "replication", "controller", "coordinator"}

# What the simulator could neither control nor replay.
ONLY_IN_PLATFORM = re.compile(
    r"#include <(sys/.*|unistd\.h|fcntl\.h|netdb\.h|netinet/.*|pthread\.h|thread|mutex|filesystem"
    r"|fstream|random|unordered_map|unordered_set)>|_clock::now\(|\b(rand|getenv|sleep_for)\("
)


def sources(layer):
    return sorted((ROOT / "src" / layer).iterdir())


def test_every_folder_of_src_is_a_layer():
    assert sorted(LAYERS) == sorted(p.name for p in (ROOT / "src").iterdir() if p.is_dir())


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_only_layers_above_it(layer):
    allowed = set(LAYERS[: LAYERS.index(layer) + 1])
    included = {
        (source.name, target)
        for source in sources(layer)
        for target in re.findall(r'^#include "(\w+)/', source.read_text(), re.M)
    }
    assert included
    assert [pair for pair in included if pair[1] not in allowed] == []


def test_logic_stands_above_io():
    assert max(LAYERS.index(layer) for layer in LOGIC) < LAYERS.index("io")


@pytest.mark.parametrize("layer", LAYERS[: LAYERS.index("platform")])
def test_only_the_platform_touches_the_system(layer):
    found = [
        (source.name, match[0])
        for source in sources(layer)
        for match in ONLY_IN_PLATFORM.finditer(source.read_text())
    ]
    assert found == []


def test_the_settings_page_matches_the_table():
    generator = ROOT / "build/release/paceline-settings-page"
    page = subprocess.run([generator], capture_output=True, text=True, check=True).stdout
    assert (ROOT / "docs/settings.md").read_text() == page, f"run {generator} > docs/settings.md"


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_docs_point_at_files_that_exist(page):
    text = page.read_text()
    links = [page.parent / link for link in re.findall(r"\]\((?!http)([^)#]+)", text)]
    paths = [ROOT / p for p in re.findall(r"`((?:src|sim|tests|scripts|schemas)/[\w./-]*)`", text)]
    assert [str(path) for path in links + paths if not path.exists()] == []


def test_no_two_types_share_a_name():
    """The linker would give both the members of one, silently, if no file includes the two."""
    files = [
        *(source for layer in LAYERS for source in sources(layer)),
        *(ROOT / "build/release/generated").glob("*/*.h"),
    ]
    private = re.compile(r"^namespace \{$.*?^\}  // namespace$", re.M | re.S)
    definition = re.compile(r"^(?:struct|class|enum class) (\w+)(?: final)?(?: :[^;{]*)? \{", re.M)
    homes = defaultdict(list)
    for file in files:
        for name in definition.findall(private.sub("", file.read_text())):
            homes[name].append(file.name)

    assert homes["Image"] == ["image.h"]
    assert {name: found for name, found in homes.items() if len(found) > 1} == {}
