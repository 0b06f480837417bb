"""The commands of tests/clients/README.md, on librdkafka."""

import os
import select
import sys
import time

from confluent_kafka import (
    KafkaError,
    KafkaException,
    Message,
    Producer,
)

# When all its connections are down at once, librdkafka 2.16 drops the brokers that it knows and
# starts again from the bootstrap list. It can hang as it drops one, and then never connects again.
WITHOUT_REBOOTSTRAP = {"metadata.recovery.strategy": "none"}


def connect_producer(bootstrap: str, codec: str, more: dict[str, str] | None = None) -> Producer:
    return Producer(
        {"bootstrap.servers": bootstrap, "enable.idempotence": True, "compression.type": codec}
        | (more or {})
    )


def raise_on(error: KafkaError | None, _: Message) -> None:
    if error is not None:
        raise KafkaException(error)


def text_of(message: Message) -> str:
    return (message.value() or b"").decode()


def produce(bootstrap: str, topic: str, codec: str) -> None:
    producer = connect_producer(bootstrap, codec)
    for line in sys.stdin:
        producer.produce(topic, line.removesuffix("\n"), partition=0, on_delivery=raise_on)
    producer.flush()


def stream(bootstrap: str, topic: str, partitions: int) -> None:
    def report(error: KafkaError | None, acked: Message) -> None:
        raise_on(error, acked)
        micros = time.monotonic_ns() // 1000
        print(text_of(acked), acked.partition(), acked.offset(), micros)

    producer = connect_producer(bootstrap, "none")
    number = 0
    while not select.select([sys.stdin], [], [], 0.001)[0]:
        producer.produce(topic, str(number), partition=number % partitions, on_delivery=report)
        producer.poll(0)
        sys.stdout.flush()
        number += 1
    producer.flush()


def trickle(bootstrap: str, topic: str, partitions: int, pause_ms: int, suffix: str) -> None:
    # librdkafka spins while it holds a record that it may not send yet, as it does once five
    # requests for a partition are in flight. A partition that is so far behind misses its turn.
    unanswered = [0] * partitions

    def report(error: KafkaError | None, acked: Message) -> None:
        raise_on(error, acked)
        written, micros = text_of(acked).removesuffix(suffix), time.monotonic_ns() // 1000
        unanswered[int(written) % partitions] -= 1
        offset = acked.offset()
        print(written, acked.partition(), -1 if offset is None else offset, micros, flush=True)

    producer = connect_producer(bootstrap, "none", WITHOUT_REBOOTSTRAP)
    number = 0
    while not select.select([sys.stdin], [], [], pause_ms / 1000)[0]:
        partition = number % partitions
        if unanswered[partition] < 5:
            unanswered[partition] += 1
            producer.produce(topic, f"{number}{suffix}", partition=partition, on_delivery=report)
        producer.poll(0)
        number += 1
    producer.flush()


def follow(bootstrap: str, topic: str) -> None:
    # Through kcat, whose older librdkafka never drops a broker, and so cannot hang in doing that.
    settings = ["-X", "check.crcs=true", "-X", "auto.offset.reset=error"]
    reading = ["-C", "-E", "-u", "-o", "beginning", "-f", "%p %o %s\\n"]
    os.execvp("kcat", ["kcat", "-b", bootstrap, "-t", topic, *reading, *settings])


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["produce", bootstrap, topic, codec]:
            produce(bootstrap, topic, codec)
        case ["stream", bootstrap, topic, partitions]:
            stream(bootstrap, topic, int(partitions))
        case ["trickle", bootstrap, topic, partitions, pause_ms, suffix]:
            trickle(bootstrap, topic, int(partitions), int(pause_ms), suffix)
        case ["follow", bootstrap, topic, _]:
            follow(bootstrap, topic)
        case _:
            sys.exit("usage: client.py produce|stream|trickle|follow BOOTSTRAP TOPIC ARGUMENT...")
