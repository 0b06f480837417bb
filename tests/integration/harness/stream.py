"""A real producer that writes numbered records throughout a test, and an audit of them."""

from typing import NamedTuple

from .clients import LIBRDKAFKA, Client
from .topic import Topic
from .waiting import wait_for, wait_for_value


class Ack(NamedTuple):
    number: int
    partition: int
    offset: int
    microseconds: int


class Stream:
    """Record n goes to partition n mod the partition count, so each has exactly one right place."""

    def __init__(self, topic: Topic, client: Client = LIBRDKAFKA) -> None:
        self._topic = topic
        self._partitions = len(topic.states())
        command = client.command("stream", topic, self._partitions)
        self._producer = topic.cluster.sandbox.spawn(f"{client}-producer", command)

    def acks(self) -> list[Ack]:
        return [Ack(*map(int, line.split())) for line in self._producer.printed_lines()]

    def await_progress(self, records: int = 30) -> None:
        """Waits until every partition has acknowledged that many more records."""
        before = self._acks_by_partition()
        wait_for(
            f"{records} more writes to each partition than {before}",
            self._acks_by_partition,
            lambda now: all(new >= old + records for old, new in zip(before, now, strict=True)),
        )

    def finish_and_audit(self) -> list[list[str]]:
        """Checks that every record was acknowledged and is in its place. Returns the values."""
        self._producer.close_input()
        assert self._producer.await_exit() == 0, self._producer.log()
        acks = sorted(self.acks())
        assert acks, "the producer wrote nothing"
        assert [ack.number for ack in acks] == list(range(len(acks)))
        misplaced = [
            a for a in acks if (a.offset, a.partition) != divmod(a.number, self._partitions)
        ]
        assert not misplaced, f"acknowledged at the wrong offsets: {misplaced[:10]}"

        written = [
            [str(number) for number in range(index, len(acks), self._partitions)]
            for index in range(self._partitions)
        ]
        for partition, values in zip(self._topic.partitions(), written, strict=True):
            wait_for_value(
                f"the end of partition {partition.index}", partition.high_watermark, len(values)
            )
            assert partition.read() == values, f"partition {partition.index} has other records"
        return written

    def _acks_by_partition(self) -> list[int]:
        partitions = [line.split()[1] for line in self._producer.printed_lines()]
        return [partitions.count(str(index)) for index in range(self._partitions)]
