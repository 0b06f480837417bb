"""Writes the C++ functions that encode and decode the structs of some schemas."""

from .declare import cpp_type, initialiser
from .model import LAST_VERSION, Field, Schema, Struct, Versions


def in_versions(versions: Versions, stream: str) -> list[str]:
    conditions = []
    if versions.first > 0:
        conditions.append(f"{stream}.version() >= {versions.first}")
    if versions.last < LAST_VERSION:
        conditions.append(f"{stream}.version() <= {versions.last}")
    return conditions


def only_if(conditions: list[str], statement: str) -> str:
    return f"if ({' && '.join(conditions)}) {statement}" if conditions else statement


def transfer(field: Field, verb: str, stream: str) -> str:
    null_allowed = in_versions(field.nullable, stream) if field.nullable else []
    extra = f", {' && '.join(null_allowed)}" if null_allowed else ""
    return f"{verb}({stream}, {field.name}{extra});"


def tagged_fields(struct: Struct) -> list[Field]:
    return sorted((f for f in struct.fields if f.tag is not None), key=lambda f: f.tag or 0)


def untagged_transfers(struct: Struct, verb: str, stream: str) -> list[str]:
    return [
        only_if(in_versions(field.versions, stream), transfer(field, verb, stream))
        for field in struct.fields
        if field.tag is None
    ]


def encoder(struct: Struct) -> list[str]:
    body = [*untagged_transfers(struct, "put", "out"), "if (!out.flexible()) return;"]
    tagged = tagged_fields(struct)
    for field in tagged:
        differs = f"{field.name} != {cpp_type(field)}{{{initialiser(field)}}}"
        present = " && ".join([*in_versions(field.versions, "out"), differs])
        body.append(f"const bool has_{field.name} = {present};")
    count = "".join(f" + has_{field.name}" for field in tagged)
    body.append(f"out.unsigned_varint(0U{count});")
    body += [f"if (has_{f.name}) put_tagged(out, {f.tag}, {f.name});" for f in tagged]
    return body


def decoder(struct: Struct) -> list[str]:
    body = untagged_transfers(struct, "get", "in")
    tagged = tagged_fields(struct)
    if not tagged:
        return [*body, "in.skip_tagged_fields();"]
    body.append("in.tagged_fields([&](std::uint32_t tag) {")
    for field in tagged:
        conditions = [f"tag == {field.tag}", *in_versions(field.versions, "in")]
        body.append("  " + only_if(conditions, transfer(field, "get", "in")))
    return [*body, "});"]


def define_struct(struct: Struct, scope: str) -> list[str]:
    name = scope + struct.name
    lines = [line for nested in struct.nested for line in define_struct(nested, f"{name}::")]
    for signature, body in [
        ("encode(Writer& out) const", encoder(struct)),
        ("decode(Reader& in)", decoder(struct)),
    ]:
        lines += [f"void {name}::{signature} {{", *(f"  {line}" for line in body), "}", ""]
    return lines


def source(layer: str, schemas: list[Schema]) -> str:
    lines = [f"// Generated from schemas/{layer}/.", '#include "protocol/fields.h"']
    lines += [f'#include "{layer}/{schema.name}.h"' for schema in schemas]
    lines += ["", "namespace paceline {", ""]
    for schema in schemas:
        for item in schema.declarations:
            if isinstance(item, Struct):
                lines += define_struct(item, "")
    return "\n".join([*lines, "}  // namespace paceline", ""])
