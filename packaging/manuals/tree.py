"""The program's commands and options, read from `--help`."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass

# A description starts in this column, on the next line if the name reaches it.
_DESCRIPTION_COLUMN = 36
_LISTS = ("Positionals:", "Options:", "Subcommands:")
_SIGNATURE = re.compile(
    r"(?P<names>\S+) ?(?P<kind>.*?)(?P<repeats> ?\.\.\.)?(?P<required> ?REQUIRED)?"
    r"(?: ?Needs: (?P<needs>.*?))?(?: ?Excludes: .*)?"
)


@dataclass(frozen=True)
class Option:
    names: list[str]  # A name without dashes is positional.
    kind: str  # Of its value, such as FILE. It is empty for a flag.
    repeats: bool
    is_required: bool
    needs: list[str]
    description: str

    @property
    def may_lack_value(self) -> bool:
        return self.kind.startswith("[")

    @property
    def path_kind(self) -> str | None:
        """FILE or DIR, if its value is one."""
        return next((word for word in (self.kind, *self.names) if word in ("FILE", "DIR")), None)


@dataclass(frozen=True)
class Command:
    path: tuple[str, ...]  # Beginning with the program's name.
    summary: str
    usage: str
    positionals: list[Option]
    options: list[Option]
    children: list["Command"]
    remarks: list[str]
    example: str

    def walk(self) -> Iterator["Command"]:
        yield self
        for child in self.children:
            yield from child.walk()


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def read_command(program: str, *words: str) -> Command:
    head, *paragraphs = output_of(program, *words, "--help").strip().split("\n\n")
    summary, usage = head.split("\nUsage: ")
    lists: dict[str, list[tuple[str, str]]] = {title: [] for title in _LISTS}
    remarks, example = [], ""
    for paragraph in paragraphs:
        title, *lines = paragraph.strip("\n").split("\n")
        if title in lists:
            lists[title] = _rows(lines)
        elif title == "Example:":
            example = "\n".join(line.strip() for line in lines)
        else:
            remarks.append(paragraph)
    positionals, options, children = lists.values()
    if not options:
        raise ValueError(f"the help of {words} has no options, so its layout must have changed")
    return Command(
        ("paceline", *words),
        summary,
        " ".join(["paceline", *usage.split()[1:]]),
        [_option(*row) for row in positionals],
        [_option(*row) for row in options],
        [read_command(program, *words, name) for name, _ in children],
        remarks,
        example,
    )


def _rows(lines: list[str]) -> list[tuple[str, str]]:
    rows: list[tuple[str, str]] = []
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        left, right = line[:_DESCRIPTION_COLUMN], line[_DESCRIPTION_COLUMN:]
        if left.isspace():
            continue
        if following[:_DESCRIPTION_COLUMN].isspace():
            left, right = line, following
        rows.append((left.strip(), right.strip()))
    return rows


def _option(signature: str, description: str) -> Option:
    parts = _SIGNATURE.fullmatch(signature)
    if not parts or not description:
        raise ValueError(f"cannot read this line of --help: {signature}")
    return Option(
        parts["names"].split(","),
        re.sub(r"\]=.*", "]", parts["kind"]),
        bool(parts["repeats"]),
        bool(parts["required"]),
        (parts["needs"] or "").split(),
        description,
    )
