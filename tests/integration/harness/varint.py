"""Kafka's variable-length integers."""

from io import BytesIO


def unsigned(value: int) -> bytes:
    encoded = bytearray()
    while value >= 0x80:
        encoded.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*encoded, value])


def signed(value: int) -> bytes:
    return unsigned((value << 1) ^ (value >> 63))


def read_unsigned(source: BytesIO) -> int:
    value = shift = 0
    while True:
        (byte,) = source.read(1)
        value |= (byte & 0x7F) << shift
        shift += 7
        if byte < 0x80:
            return value


def read_signed(source: BytesIO) -> int:
    zigzag = read_unsigned(source)
    return (zigzag >> 1) ^ -(zigzag & 1)
