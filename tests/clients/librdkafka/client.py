"""The commands of tests/clients/README.md, on librdkafka."""

import os
import re
import select
import sys
import time
from pathlib import Path

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    Producer,
    TopicPartition,
)
from transactor import Transactor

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


def follow_committed(bootstrap: str, topic: str, partitions: int) -> None:
    settings = {"isolation.level": "read_committed", "auto.offset.reset": "error"}
    ungrouped = {"group.id": "unused", "enable.auto.commit": False}
    consumer = Consumer(
        {"bootstrap.servers": bootstrap} | settings | ungrouped | WITHOUT_REBOOTSTRAP
    )
    consumer.assign([TopicPartition(topic, p, OFFSET_BEGINNING) for p in range(partitions)])
    while True:
        for message in consumer.consume(1000, 0.02):
            raise_on(message.error(), message)
            print(message.partition(), message.offset(), text_of(message))
        sys.stdout.flush()


def translated(file: str) -> dict[str, str]:
    """A Java client's properties, under librdkafka's names."""
    java = dict(line.split("=", 1) for line in Path(file).read_text().splitlines())
    sources = {
        "bootstrap.servers": "bootstrap.servers",
        "security.protocol": "security.protocol",
        "sasl.mechanism": "sasl.mechanism",
        "ssl.ca.location": "ssl.truststore.location",
        "ssl.key.location": "ssl.keystore.location",
        "ssl.certificate.location": "ssl.keystore.location",
    }
    login = re.findall(r'(\w+)="(.*?)"', java.get("sasl.jaas.config", ""))
    settings = {name: java[source] for name, source in sources.items() if source in java}
    return settings | {f"sasl.{option}": value for option, value in login}


def round_trip(bootstrap: str, topic: str, file: str) -> str:
    settings = {"bootstrap.servers": bootstrap} | translated(file)
    errors: list[KafkaError] = []
    acked: list[Message] = []

    def report(error: KafkaError | None, message: Message) -> None:
        raise_on(error, message)
        acked.append(message)

    # Without idempotence, which would wait half a second for a producer id each time.
    producer = Producer({**settings, "error_cb": errors.append})
    producer.produce(topic, file, partition=0, on_delivery=report)
    while not acked:
        producer.poll(0.01)
        # It only reports a refusal, and would try again for ever.
        for error in errors:
            if error.code() != KafkaError._ALL_BROKERS_DOWN:
                return f"refused {error.str()}"
    consumer = Consumer({**settings, "group.id": "unused", "enable.auto.commit": False})
    consumer.list_topics(topic)
    consumer.assign([TopicPartition(topic, 0, acked[0].offset())])
    (message,) = consumer.consume(1)
    consumer.close()
    return f"read {text_of(message)}"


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
        case ["follow-committed", bootstrap, topic, partitions]:
            follow_committed(bootstrap, topic, int(partitions))
        case ["transact", bootstrap, topic, name, *source]:
            common = {"bootstrap.servers": bootstrap} | WITHOUT_REBOOTSTRAP
            Transactor(common, topic, name, *source).obey_input()
        case ["round-trip", bootstrap, topic, *files]:
            for file in files:
                print(round_trip(bootstrap, topic, file))
        case _:
            sys.exit("usage: client.py COMMAND BOOTSTRAP TOPIC ARGUMENT...")
