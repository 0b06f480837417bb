"""What the Python members share: their arguments, their output and their two threads."""

import itertools
import os
import select
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from typing import NamedTuple


class Arguments(NamedTuple):
    bootstrap: str
    topic: str
    group: str
    partitions: int
    consumer_settings: dict[str, str]


def input_is_open(after_seconds: float = 0) -> bool:
    return not select.select([sys.stdin], [], [], after_seconds)[0]


def paced_numbers() -> Iterator[int]:
    return itertools.takewhile(lambda _: input_is_open(after_seconds=0.01), itertools.count())


def report(event: str, partition: int, offset: int, value: bytes) -> None:
    # One write for a line, so that the two threads cannot mix theirs.
    os.write(1, f"{event} {partition} {offset} {value.decode()}\n".encode())


def exit_on(error: BaseException) -> None:
    traceback.print_exception(error)
    os._exit(1)


def run(read: Callable[[Arguments], None], write: Callable[[Arguments], None]) -> None:
    bootstrap, topic, group, partitions, *settings = sys.argv[1:]
    arguments = Arguments(
        bootstrap, topic, group, int(partitions), dict(s.split("=", 1) for s in settings)
    )
    sys.excepthook = lambda _type, error, _trace: exit_on(error)
    threading.excepthook = lambda failure: exit_on(failure.exc_value)
    reader = threading.Thread(target=read, args=[arguments])
    reader.start()
    if arguments.partitions:
        write(arguments)
    reader.join()
