"""What a bad disk does to files."""

import os
import struct
from pathlib import Path
from typing import NamedTuple

from .node import Node


class Place(NamedTuple):
    segment: Path
    position: int


def flip_bit(file: Path, position: int, bit: int = 0) -> None:
    """In place, so that a node that has the file open sees it too."""
    with file.open("r+b", buffering=0) as opened:
        (byte,) = os.pread(opened.fileno(), 1, position)
        os.pwrite(opened.fileno(), bytes([byte ^ (1 << bit)]), position)


def place_of(node: Node, topic: str, base_offset: int) -> Place:
    """Where that batch of partition 0 begins. Its segment must still be sound up to there."""
    segment = max(file for file in node.segment_files(topic) if int(file.stem) <= base_offset)
    data, position = segment.read_bytes(), 0
    while True:
        offset, length = struct.unpack_from(">qi", data, position)
        if offset == base_offset:
            return Place(segment, position)
        position += 12 + length
