"""A producer and a consumer from each client library on one topic, and what they were told."""

from harness.clients import FRANZ_GO, LIBRDKAFKA
from harness.process import Command, Process
from harness.topic import Topic
from harness.waiting import wait_for, wait_for_value

from .history import History, Read, Write
from .network import CLIENTS, inside

_PAUSE_MS = 33


def _suffix(producer: str) -> str:
    return f"/{producer}/".ljust(100, ".")


class Workload:
    def __init__(self, topic: Topic) -> None:
        self.topic = topic
        self.histories = [History() for _ in topic.states()]
        self._producers: dict[str, Process] = {}
        self._consumers: dict[str, Process] = {}
        count = len(self.histories)
        for client in (LIBRDKAFKA, FRANZ_GO):
            trickle = client.command("trickle", topic, count, _PAUSE_MS, _suffix(client.name))
            follow = client.command("follow", topic, count)
            self._producers[client.name] = self._spawn(f"{client}-producer", trickle)
            self._consumers[client.name] = self._spawn(f"{client}-consumer", follow)
        self._counts = {
            (process.name, partition): 0
            for process in [*self._producers.values(), *self._consumers.values()]
            for partition in range(count)
        }

    def progress(self) -> dict[tuple[str, int], int]:
        """How many records each client has written to or read from each partition."""
        for name, producer in self._producers.items():
            for line in producer.take_new_lines():
                number, partition, offset, _ = map(int, line.split())
                place = offset if offset >= 0 else None
                write = Write(name, number, place, f"{number}{_suffix(name)}")
                self.histories[partition].writes.append(write)
                self._counts[producer.name, partition] += 1
        for name, consumer in self._consumers.items():
            for line in consumer.take_new_lines():
                index, position, value = line.split(" ", 2)
                self.histories[int(index)].reads[name].append(Read(int(position), value))
                self._counts[consumer.name, int(index)] += 1
        return dict(self._counts)

    def await_progress_since(self, before: dict[tuple[str, int], int], seconds: float) -> None:
        wait_for(
            f"every client of {self.topic.name} to get further with every partition",
            lambda: [key for key, count in self.progress().items() if count == before[key]],
            lambda stuck: not stuck,
            seconds,
        )

    def stop_writing(self) -> None:
        for producer in self._producers.values():
            producer.expect_exit()
            producer.close_input()
            assert producer.await_exit() == 0, producer.log()[-3000:]
        self.progress()

    def await_consumers(self, ends: list[int]) -> None:
        def unread() -> list[tuple[str, int]]:
            counts = self.progress()
            return [
                (consumer.name, partition)
                for consumer in self._consumers.values()
                for partition, end in enumerate(ends)
                if counts[consumer.name, partition] < end
            ]

        wait_for_value(f"the consumers short of the end of {self.topic.name}", unread, [])

    def _spawn(self, name: str, command: Command) -> Process:
        sandbox = self.topic.cluster.sandbox
        return sandbox.spawn(f"{self.topic.name}-{name}", inside(CLIENTS, command))
