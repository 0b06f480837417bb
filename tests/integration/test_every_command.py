"""What holds for every command. They are found through `--help`, so a new one is covered too."""

import re
import shlex
import socket
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness.paths import PACELINE
from harness.ports import HOST
from harness.process import output_of, tied_to_this_process
from harness.sandbox import Sandbox
from harness.waiting import PATIENCE_SECONDS

# They give up after 4 s, and a busy machine needs some slack.
LONGEST_WAIT_SECONDS = 10


def help_pages(*path: str) -> Iterator[tuple[str, str]]:
    """Of each command that runs, which is one that has no subcommands or has options of its own."""
    page = output_of([PACELINE, *path, "--help"])
    section = re.search(r"^Subcommands:\n((?: .*\n)+)", page, re.M)
    names = re.findall(r"^  (\S+)", section[1], re.M) if section else []
    if not names or "--json" in options_in(page):
        yield " ".join(path), page
    for name in names:
        yield from help_pages(*path, name)


def options_in(page: str) -> list[str]:
    return re.findall(r"^  (--[\w-]+)", page, re.M)


def example_in(page: str) -> list[str]:
    found = re.search(r"^Example:\n  (.+)", page, re.M)
    assert found, page
    # Without what a shell would act on.
    return shlex.split(re.split(r" [<>|] ", found[1])[0])


@pytest.fixture(scope="module")
def pages() -> dict[str, str]:
    found = dict(help_pages())
    assert {"serve", "topics", "controllers restore"} <= set(found)
    return found


def test_every_command_has_a_summary_and_an_example(pages: dict[str, str]) -> None:
    for command, page in pages.items():
        assert re.match(r"[A-Z].+ .+\nUsage: ", page), page
        example = example_in(page)
        assert " ".join(example).startswith(f"paceline {command}")
        unknown = {word for word in example if word.startswith("--")} - set(options_in(page))
        assert not unknown, command


def test_every_command_has_json(pages: dict[str, str]) -> None:
    assert [command for command, page in pages.items() if "--json" not in options_in(page)] == []


def test_an_unreachable_cluster_gets_one_line_within_seconds(
    pages: dict[str, str], sandbox: Sandbox
) -> None:
    closed, silent = sandbox.ports.take(), sandbox.ports.take()
    commands = []
    for page in pages.values():
        if "--bootstrap-server" not in options_in(page):
            continue
        for port in (closed, silent):
            words = example_in(page)[1:]
            words[words.index("--bootstrap-server") + 1] = f"{HOST}:{port}"
            commands.append((words, port))

    def check(words: list[str], port: int) -> None:
        began = time.monotonic()
        result = subprocess.run(
            tied_to_this_process([PACELINE, *words]),
            input="",
            capture_output=True,
            text=True,
            cwd=sandbox.directory,
            timeout=PATIENCE_SECONDS,
        )
        assert time.monotonic() - began < LONGEST_WAIT_SECONDS, words
        assert (result.returncode, result.stdout) == (1, ""), words
        line = rf"paceline: no broker is reachable: .*{re.escape(HOST)}:{port}.*\n"
        assert re.fullmatch(line, result.stderr), (words, result.stderr)

    assert len(commands) >= 12
    # The kernel completes each connection, and nobody ever reads from it.
    with (
        socket.create_server((HOST, silent), backlog=256),
        ThreadPoolExecutor(len(commands)) as pool,
    ):
        for outcome in [pool.submit(check, *command) for command in commands]:
            outcome.result()
