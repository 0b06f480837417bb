"""The group member of tests/clients/README.md, on confluent-kafka."""

from command import Arguments, input_is_open, paced_numbers, report, run
from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer


def report_or_raise(event: str, error: KafkaError | None, message: Message) -> None:
    if error is not None:
        raise KafkaException(error)
    report(event, message.partition(), message.offset(), message.value())


def read(arguments: Arguments) -> None:
    consumer = Consumer(
        {
            "bootstrap.servers": arguments.bootstrap,
            "group.id": arguments.group,
            "auto.offset.reset": "earliest",
            "auto.commit.interval.ms": 100,
            "check.crcs": True,
            **arguments.consumer_settings,
        }
    )
    consumer.subscribe([arguments.topic])
    while input_is_open():
        if (message := consumer.poll(0.1)) is not None:
            report_or_raise("read", message.error(), message)
    consumer.close()


def write(arguments: Arguments) -> None:
    producer = Producer({"bootstrap.servers": arguments.bootstrap, "enable.idempotence": True})
    for number in paced_numbers():
        producer.produce(
            arguments.topic,
            str(number),
            partition=number % arguments.partitions,
            on_delivery=lambda error, acked: report_or_raise("wrote", error, acked),
        )
        producer.poll(0)
    producer.flush()


if __name__ == "__main__":
    run(read, write)
