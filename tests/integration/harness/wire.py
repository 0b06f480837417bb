"""Encodes and decodes any Kafka message at any version, under Kafka's field names in snake case.

A field that the version lacks is skipped when encoding, and is no attribute after decoding.
"""

import struct
from collections.abc import Mapping
from io import BytesIO
from types import SimpleNamespace
from typing import Any

from . import varint
from .definitions import Field, definition_of
from .errors import Error

Struct = SimpleNamespace

NO_UUID = bytes(16)
ERROR_FIELDS = {"error_code", "partition_error_code"}
_INTEGER_SIZES = {"int8": 1, "int16": 2, "uint16": 2, "int32": 4, "int64": 8}
_NAMED_DEFAULTS = {"null": None, "true": True, "false": False}
_EMPTY_VALUES = {
    "bool": False,
    "float64": 0.0,
    "uuid": NO_UUID,
    "string": "",
    "bytes": b"",
    "records": b"",
}
_SEQUENCES = ("string", "bytes", "records", "[]")
_ERRORS = {error.value: error for error in Error}


def encode(message: str, version: int, values: Mapping[str, Any]) -> bytes:
    definition = definition_of(message)
    return _Encoder(version, version in definition.flexible).struct(definition.fields, values)


def decode(message: str, version: int, source: BytesIO) -> Struct:
    definition = definition_of(message)
    decoded = _Decoder(version, version in definition.flexible, source).struct(definition.fields)
    assert not source.read(), f"bytes are left over after {message} v{version}: {decoded}"
    return decoded


def _default(field: Field) -> Any:
    if field.default in _NAMED_DEFAULTS:
        return _NAMED_DEFAULTS[field.default]
    if field.type in _INTEGER_SIZES:
        return int(field.default or "0", 0)
    if field.type.startswith("[]"):
        return []
    return _EMPTY_VALUES.get(field.type)


class _Encoder:
    def __init__(self, version: int, flexible: bool) -> None:
        self._version = version
        self._flexible = flexible

    def struct(self, fields: tuple[Field, ...], values: Mapping[str, Any]) -> bytes:
        unknown = values.keys() - {field.name for field in fields}
        assert not unknown, f"Kafka defines no such fields: {unknown}"
        plain, tagged = [], []
        for field in fields:
            if self._version not in field.versions:
                continue
            if field.tag is None:
                plain.append(
                    self._value(field, field.type, values.get(field.name, _default(field)))
                )
            elif field.name in values:
                body = self._value(field, field.type, values[field.name])
                tagged.append(varint.unsigned(field.tag) + varint.unsigned(len(body)) + body)
        tag_count = varint.unsigned(len(tagged)) if self._flexible else b""
        return b"".join([*plain, tag_count, *tagged])

    def _value(self, field: Field, kind: str, value: Any) -> bytes:
        if kind in _INTEGER_SIZES:
            return int(value).to_bytes(_INTEGER_SIZES[kind], signed=kind != "uint16")
        if kind == "bool":
            return bytes([value])
        if kind == "float64":
            return struct.pack(">d", value)
        if kind == "uuid":
            return bytes(value)
        if kind.startswith(_SEQUENCES):
            return self._sequence(field, kind, value)
        if kind == field.type and self._version in field.nullable:
            return b"\xff" if value is None else b"\x01" + self.struct(field.fields, value)
        return self.struct(field.fields, value or {})

    def _sequence(self, field: Field, kind: str, value: Any) -> bytes:
        if value is None:
            length, body = -1, b""
        elif kind.startswith("[]"):
            length, body = len(value), b"".join(self._value(field, kind[2:], v) for v in value)
        else:
            body = value.encode() if kind == "string" else value
            length = len(body)
        if self._flexible:
            return varint.unsigned(length + 1) + body
        return length.to_bytes(2 if kind == "string" else 4, signed=True) + body


class _Decoder:
    def __init__(self, version: int, flexible: bool, source: BytesIO) -> None:
        self._version = version
        self._flexible = flexible
        self._source = source

    def struct(self, fields: tuple[Field, ...]) -> Struct:
        values, tagged = {}, {}
        for field in fields:
            if self._version not in field.versions:
                continue
            if field.tag is None:
                values[field.name] = self._value(field, field.type)
            else:
                values[field.name], tagged[field.tag] = _default(field), field
        for _ in range(varint.read_unsigned(self._source) if self._flexible else 0):
            field = tagged[varint.read_unsigned(self._source)]
            end = varint.read_unsigned(self._source) + self._source.tell()
            values[field.name] = self._value(field, field.type)
            assert self._source.tell() == end, f"the tag of {field.name} has the wrong size"
        for name in values.keys() & ERROR_FIELDS:
            values[name] = _ERRORS.get(values[name], values[name])
        return Struct(**values)

    def _value(self, field: Field, kind: str) -> Any:
        if kind in _INTEGER_SIZES:
            return int.from_bytes(self._take(_INTEGER_SIZES[kind]), signed=kind != "uint16")
        if kind == "bool":
            return self._take(1) != b"\0"
        if kind == "float64":
            return struct.unpack(">d", self._take(8))[0]
        if kind == "uuid":
            return self._take(16)
        if kind.startswith(_SEQUENCES):
            return self._sequence(field, kind)
        if kind == field.type and self._version in field.nullable and self._integer(1) < 0:
            return None
        return self.struct(field.fields)

    def _sequence(self, field: Field, kind: str) -> Any:
        if self._flexible:
            length = varint.read_unsigned(self._source) - 1
        else:
            length = self._integer(2 if kind == "string" else 4)
        if length < 0:
            assert self._version in field.nullable, f"{field.name} is null in v{self._version}"
            return None
        if kind.startswith("[]"):
            return [self._value(field, kind[2:]) for _ in range(length)]
        return self._take(length).decode() if kind == "string" else self._take(length)

    def _integer(self, size: int) -> int:
        return int.from_bytes(self._take(size), signed=True)

    def _take(self, size: int) -> bytes:
        taken = self._source.read(size)
        assert len(taken) == size, "the message ends too soon"
        return taken
