"""Writes the C++ header for a schema."""

from .model import Enum, Field, Schema, Struct

BUILT_IN_TYPES = {
    "i8": "std::int8_t",
    "i16": "std::int16_t",
    "i32": "std::int32_t",
    "i64": "std::int64_t",
    "u16": "std::uint16_t",
    "u32": "std::uint32_t",
    "f64": "double",
    "string": "std::string",
    "uuid": "Uuid",
    "bytes": "Bytes",
    "records": "Payload",
}


def cpp_type(field: Field) -> str:
    name = BUILT_IN_TYPES.get(field.type, field.type)
    if field.is_array:
        name = f"std::vector<{name}>"
    return f"std::optional<{name}>" if field.nullable else name


def initialiser(field: Field) -> str:
    # "empty" makes a nullable field start as an empty value, not as null.
    return "std::in_place" if field.default == "empty" else field.default or ""


def with_comment(code: str, comment: str) -> str:
    return f"{code}  // {comment}" if comment else code


def declare_struct(struct: Struct) -> list[str]:
    body = list(struct.constants)
    for nested in struct.nested:
        body += declare_struct(nested)
    for field in struct.fields:
        code = f"{cpp_type(field)} {field.name}{{{initialiser(field)}}};"
        body.append(with_comment(code, field.comment))
    body += [
        "void encode(Writer& out) const;",
        "void decode(Reader& in);",
        f"bool operator==(const {struct.name}&) const = default;",
    ]
    return [f"struct {struct.name} {{", *(f"  {line}" for line in body), "};"]


def declare_enum(enum: Enum) -> list[str]:
    values = [with_comment(f"  {name} = {number},", note) for name, number, note in enum.values]
    return [f"enum class {enum.name} : std::int8_t {{", *values, "};"]


def header(schema: Schema) -> str:
    lines = [f"// Generated from {schema.name}.schema.", "#pragma once", ""]
    lines += [f'#include "{name}"' for name in ["protocol/message.h", *schema.includes]]
    lines += ["", "namespace paceline {", ""]
    for item in schema.declarations:
        lines += [f"// {comment}" for comment in item.comments]
        lines += declare_enum(item) if isinstance(item, Enum) else declare_struct(item)
        lines.append("")
    return "\n".join([*lines, "}  // namespace paceline", ""])
