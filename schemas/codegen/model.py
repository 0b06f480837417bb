"""What a schema file describes."""

from dataclasses import dataclass, field

LAST_VERSION = 32767


@dataclass(frozen=True)
class Versions:
    first: int = 0
    last: int = LAST_VERSION


@dataclass
class Field:
    name: str
    type: str
    is_array: bool = False
    nullable: Versions | None = None
    versions: Versions = Versions()
    tag: int | None = None
    default: str | None = None
    comment: str = ""


@dataclass
class Struct:
    name: str
    comments: list[str] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)
    nested: list["Struct"] = field(default_factory=list)
    constants: list[str] = field(default_factory=list)


@dataclass
class Enum:
    name: str
    comments: list[str] = field(default_factory=list)
    values: list[tuple[str, int, str]] = field(default_factory=list)


@dataclass
class Schema:
    name: str
    includes: list[str] = field(default_factory=list)
    declarations: list[Struct | Enum] = field(default_factory=list)
