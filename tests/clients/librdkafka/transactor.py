"""The `transact` command of tests/clients/README.md, on librdkafka."""

import sys

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Producer,
    TopicPartition,
)

# librdkafka 2.16 remembers a group's coordinator even after it has dropped that broker, and
# send_offsets_to_transaction then sleeps until any other connection opens or closes.
WAKING_ITSELF = {"connections.max.idle.ms": 1500}


class Transactor:
    def __init__(self, common: dict[str, str], topic: str, name: str, source: str = "") -> None:
        self._topic, self._source = topic, source
        self._producer = Producer(common | WAKING_ITSELF | {"transactional.id": name})
        if source:
            reading = {"auto.offset.reset": "earliest", "enable.auto.commit": False}
            self._consumer = Consumer(common | reading | {"group.id": name})
            self._consumer.subscribe([source])

    def obey_input(self) -> None:
        for line in sys.stdin:
            try:
                self._take_step(line.split())
                print("ok", flush=True)
            except KafkaException as refusal:
                print("refused", refusal, flush=True)

    def _take_step(self, words: list[str]) -> None:
        match words:
            case ["init"]:
                self._producer.init_transactions()
                # Or the first write waits for librdkafka's next look at unknown topics.
                self._producer.list_topics(self._topic)
            case ["begin"]:
                self._producer.begin_transaction()
            case ["write", partition, value]:
                self._write(int(partition), value.encode())
            case ["copy"]:
                self._copy()
            case ["commit"]:
                self._producer.commit_transaction()
            case ["abort"]:
                self._producer.abort_transaction()
                if self._source:
                    self._rewind()
            case _:
                sys.exit(f"unknown step {words}")

    def _write(self, partition: int, value: bytes | None) -> None:
        outcomes: list[KafkaError | None] = []
        self._producer.produce(
            self._topic,
            value,
            partition=partition,
            on_delivery=lambda error, _: outcomes.append(error),
        )
        self._producer.flush()
        if outcomes != [None]:
            raise KafkaException(*outcomes)

    def _copy(self) -> None:
        (message,) = self._consumer.consume(1)
        if message.error():
            raise KafkaException(message.error())
        self._write(0, message.value())
        self._producer.send_offsets_to_transaction(
            self._consumer.position(self._consumer.assignment()),
            self._consumer.consumer_group_metadata(),
        )

    def _rewind(self) -> None:
        for at in self._consumer.committed(self._consumer.assignment()):
            offset = at.offset if at.offset >= 0 else OFFSET_BEGINNING
            self._consumer.seek(TopicPartition(at.topic, at.partition, offset))
