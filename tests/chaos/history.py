"""What the clients were told about one partition, checked against what it holds in the end."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Write(NamedTuple):
    producer: str
    number: int  # Rises in the order in which the producer sent them.
    offset: int | None  # librdkafka infers some acknowledgements from a later one, and has none.
    value: str


class Read(NamedTuple):
    offset: int
    value: str


class Violation(NamedTuple):
    kind: str
    detail: str


@dataclass
class History:
    """Complete only once the producers have finished, so that every write is acknowledged."""

    writes: list[Write] = field(default_factory=list)
    reads: dict[str, list[Read]] = field(default_factory=lambda: defaultdict(list))

    def violations(self, log: Sequence[str]) -> list[Violation]:
        return [*self._check_writes(log), *self._check_order(log), *self._check_reads(log)]

    def _check_writes(self, log: Sequence[str]) -> Iterator[Violation]:
        places = defaultdict(list)
        for offset, value in enumerate(log):
            places[value].append(offset)
        for write in self.writes:
            found = places.pop(write.value, [])
            if len(found) != 1 or write.offset not in (None, found[0]):
                kind = {0: "lost", 1: "moved"}.get(len(found), "duplicated")
                told = f"{write.producer} was told that write {write.number} is at {write.offset}"
                yield Violation(kind, f"{told}, and the log has it at {found}")
        for value, offsets in places.items():
            yield Violation("invented", f"nobody wrote {value!r}, which is at {offsets}")

    def _check_order(self, log: Sequence[str]) -> Iterator[Violation]:
        write_of = {write.value: write for write in self.writes}
        latest: dict[str, int] = {}
        for offset, value in enumerate(log):
            if write := write_of.pop(value, None):
                previous = latest.get(write.producer, -1)
                if write.number < previous:
                    which = f"write {write.number} of {write.producer}, at {offset},"
                    yield Violation("reordered", f"{which} follows its write {previous}")
                latest[write.producer] = write.number

    def _check_reads(self, log: Sequence[str]) -> Iterator[Violation]:
        for consumer, reads in self.reads.items():
            expected = 0
            for offset, value in reads:
                saw = f"{consumer} saw {value!r} at {offset}"
                if offset != expected:
                    kind = "skipped" if offset > expected else "repeated"
                    yield Violation(kind, f"{saw} when {expected} was next")
                if offset >= len(log):
                    yield Violation("vanished", f"{saw}, and the log ends at {len(log)}")
                elif log[offset] != value:
                    yield Violation("changed", f"{saw}, where the log has {log[offset]!r}")
                expected = offset + 1
