"""The group member of tests/clients/README.md, on kafka-python."""

import logging
from functools import partial

from command import Arguments, exit_on, input_is_open, paced_numbers, report, run
from kafka import KafkaConsumer, KafkaProducer
from kafka.producer.future import RecordMetadata


def read(arguments: Arguments) -> None:
    consumer = KafkaConsumer(
        arguments.topic,
        bootstrap_servers=arguments.bootstrap.split(","),
        group_id=arguments.group,
        auto_offset_reset="earliest",
        auto_commit_interval_ms=100,
        heartbeat_interval_ms=200,
    )
    while input_is_open():
        for records in consumer.poll(timeout_ms=100).values():
            for record in records:
                report("read", record.partition, record.offset, record.value)
    consumer.close()


def write(arguments: Arguments) -> None:
    def acknowledged(value: bytes, ack: RecordMetadata) -> None:
        report("wrote", ack.partition, ack.offset, value)

    producer = KafkaProducer(
        bootstrap_servers=arguments.bootstrap.split(","), acks="all", enable_idempotence=True
    )
    for number in paced_numbers():
        value = str(number).encode()
        sent = producer.send(arguments.topic, value, partition=number % arguments.partitions)
        sent.add_callback(partial(acknowledged, value)).add_errback(exit_on)
    producer.flush()
    producer.close()


if __name__ == "__main__":
    logging.basicConfig(level=logging.WARNING)
    run(read, write)
