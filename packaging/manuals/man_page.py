"""paceline(1), in roff."""

from .tree import Command, Option

_ENDING = r"""
.SH ENVIRONMENT
.TP
.BR KAFKA_ *,\  PACELINE_ *
Settings of a node. KAFKA_NODE_ID is node.id: one underscore stands for a dot, two for an underscore
and three for a dash.
.SH EXIT STATUS
0 on success, 1 on failure, 2 for a command line that cannot be parsed, and 3 from a command that
worked and whose answer is no.
.SH FILES
.TP
.I /etc/paceline/server.properties
The settings of paceline.service.
.TP
.I /var/lib/paceline
Its data.
.SH SEE ALSO
The manual is in share/doc/paceline, under the prefix where Paceline is installed.
"""


def man_page(program: Command, version: str) -> str:
    lines = [
        f'.TH PACELINE 1 "" "{_text(version)}" "User Commands"',
        ".nh",
        ".ad l",
        ".SH NAME",
        rf"paceline \- {_text(program.summary)}",
        ".SH SYNOPSIS",
        _text(program.usage),
        ".SH OPTIONS",
        *map(_entry, program.options),
        ".SH COMMANDS",
    ]
    for child in program.children:
        lines += map(_section, child.walk())
    return "\n".join(lines) + _ENDING


def _section(command: Command) -> str:
    options = [option for option in command.options if "--help" not in option.names]
    lines = [f".SS {_text(command.usage)}", _text(command.summary) + "."]
    lines += [f".PP\n{_text(remark)}" for remark in command.remarks]
    lines += map(_entry, command.positionals + options)
    lines += [".PP", "Example:", rf"\fB{_text(command.example)}\fR"]
    return "\n".join(lines)


def _entry(option: Option) -> str:
    term = ", ".join(rf"\fB{_text(name)}\fR" for name in option.names)
    if option.kind and option.names[0].startswith("-"):
        term += rf" \fI{_text(option.kind)}\fR"
    sentences = [option.description]
    if option.is_required:
        sentences.append("Required")
    if option.repeats:
        sentences.append("May be repeated")
    if option.needs:
        sentences.append(f"Needs {' and '.join(option.needs)}")
    return f".TP\n{term}\n{_text('. '.join(sentences))}."


def _text(text: str) -> str:
    """So that it shows as typed, and no line is taken for a request."""
    for plain, escaped in {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga"}.items():
        text = text.replace(plain, escaped)
    return "\n".join(rf"\&{line}" if line.startswith(".") else line for line in text.split("\n"))
