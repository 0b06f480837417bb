"""Kafka's own message definitions, read from the kafka-clients jar.

The tests' codec follows these and not Paceline's schemas, so a mistake in a schema cannot hide.
"""

import functools
import json
import re
import zipfile
from dataclasses import dataclass
from typing import Any

from .paths import TOOLS


@dataclass(frozen=True)
class Field:
    name: str
    type: str
    versions: range
    nullable: range
    tag: int | None
    default: str | None
    fields: tuple["Field", ...]


@dataclass(frozen=True)
class Definition:
    api_key: int | None
    flexible: range
    fields: tuple[Field, ...]


@functools.cache
def definition_of(message: str) -> Definition:
    (jar,) = (TOOLS / "jars").glob("kafka-clients-*.jar")
    with zipfile.ZipFile(jar) as archive:
        commented = archive.read(f"common/message/{message}.json").decode()
    source = json.loads(re.sub(r"(?m)^\s*//.*$", "", commented))
    common = {struct["name"]: struct for struct in source.get("commonStructs", [])}
    flexible = _versions(source["flexibleVersions"])
    return Definition(source.get("apiKey"), flexible, _fields(source, common))


def _fields(owner: dict[str, Any], common: dict[str, Any]) -> tuple[Field, ...]:
    return tuple(
        Field(
            name=re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", field["name"]).lower(),
            type=field["type"],
            versions=_versions(field["versions"]),
            nullable=_versions(field.get("nullableVersions", "none")),
            tag=int(field["tag"]) if "tag" in field else None,
            default=str(field["default"]).lower() if "default" in field else None,
            fields=_fields(common.get(field["type"].removeprefix("[]"), field), common),
        )
        for field in owner.get("fields", [])
    )


def _versions(text: str) -> range:
    if text == "none":
        return range(0)
    ends = text.replace("+", "-32767").split("-")
    return range(int(ends[0]), int(ends[-1]) + 1)
