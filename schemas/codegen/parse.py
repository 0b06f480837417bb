"""Reads a schema file. schemas/README.md describes the syntax."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from .model import LAST_VERSION, Enum, Field, Schema, Struct, Versions


class SchemaError(Exception):
    pass


@dataclass
class Line:
    place: str
    indent: int
    words: list[str]
    comment: str
    comments_above: list[str]
    children: list["Line"] = field(default_factory=list)

    def error(self, message: str) -> SchemaError:
        return SchemaError(f"{self.place}: {message}")


def read_tree(path: Path) -> list[Line]:
    root = Line(str(path), -1, [], "", [])
    open_lines = [root]
    comments: list[str] = []
    for number, text in enumerate(path.read_text().splitlines(), 1):
        code, hash_sign, comment = text.partition("#")
        if not code.strip():
            comments = [*comments, comment.strip()] if hash_sign else []
            continue
        indent = len(code) - len(code.lstrip())
        line = Line(f"{path}:{number}", indent, code.split(), comment.strip(), comments)
        comments = []
        while open_lines[-1].indent >= indent:
            open_lines.pop()
        open_lines[-1].children.append(line)
        open_lines.append(line)
    return root.children


def parse_versions(text: str, line: Line) -> Versions:
    match = re.fullmatch(r"v(\d+)(?:(\+)|-(\d+))?", text)
    if not match:
        raise line.error(f"'{text}' is not a version range such as v3, v3+ or v3-7")
    first, open_ended, last = match.groups()
    return Versions(int(first), LAST_VERSION if open_ended else int(last or first))


def parse_field(line: Line) -> Field:
    match = len(line.words) > 1 and re.fullmatch(r"(\[)?([\w:]+)\]?(\?)?", line.words[1])
    if not match:
        raise line.error("a field is a name followed by a type")
    result = Field(line.words[0], match[2], is_array=bool(match[1]), comment=line.comment)
    result.nullable = Versions() if match[3] else None
    for word in line.words[2:]:
        key, equals, value = word.partition("=")
        if not equals:
            result.versions = parse_versions(word, line)
        elif key == "null":
            result.nullable = parse_versions(value, line)
        elif key == "tag":
            result.tag = int(value)
        elif key == "default":
            result.default = value
        else:
            raise line.error(f"unknown attribute '{key}'")
    return result


def parse_struct(name: str, line: Line) -> Struct:
    struct = Struct(name, line.comments_above)
    for child in line.children:
        member = parse_field(child)
        struct.fields.append(member)
        if child.children:
            struct.nested.append(parse_struct(member.type, child))
    return struct


def parse_api(line: Line) -> list[Struct]:
    if len(line.words) != 5 or [c.words for c in line.children] != [["request"], ["response"]]:
        raise line.error("expected 'api NAME key=N VERSIONS flexible=N', a request and a response")
    _, name, key, version_range, flexible = line.words
    versions = parse_versions(version_range, line)
    response = parse_struct(f"{name}Response", line.children[1])
    request = parse_struct(f"{name}Request", line.children[0])
    request.constants = [
        f"using Response = {response.name};",
        f'static constexpr ApiInfo api{{"{name}", {key.removeprefix("key=")}, {versions.first}, '
        f"{versions.last}, {flexible.removeprefix('flexible=')}}};",
    ]
    return [response, request]


def parse_schema(path: Path) -> Schema:
    schema = Schema(path.stem)
    for line in read_tree(path):
        match line.words:
            case ["include", header]:
                schema.includes.append(header)
            case ["api", *_]:
                schema.declarations += parse_api(line)
            case ["struct", name]:
                schema.declarations.append(parse_struct(name, line))
            case ["message", name, kind]:
                message = parse_struct(name, line)
                number = kind.removeprefix("kind=")
                message.constants = [f"static constexpr std::uint8_t kind = {number};"]
                schema.declarations.append(message)
            case ["enum", name]:
                values = [(c.words[0], int(c.words[1]), c.comment) for c in line.children]
                schema.declarations.append(Enum(name, line.comments_above, values))
            case _:
                raise line.error("expected include, api, struct, message or enum")
    return schema
