// The group member of tests/clients/README.md, on KafkaJS.
"use strict";

const { once } = require("node:events");
const { setTimeout: pause } = require("node:timers/promises");
const { Kafka, Partitioners, logLevel } = require("kafkajs");

const [bootstrap, topic, groupId, partitionCount] = process.argv.slice(2);
const partitions = Number(partitionCount);
const inputClosed = once(process.stdin.resume(), "end");

const kafka = new Kafka({
  brokers: bootstrap.split(","),
  logLevel: logLevel.WARN,
  // Its own logger sends some levels to stdout.
  logCreator: () => (entry) => console.error(entry.label, JSON.stringify(entry.log)),
});

function report(event, partition, offset, value) {
  console.log(`${event} ${partition} ${offset} ${value}`);
}

function exitOn(error) {
  console.error(error);
  process.exit(1);
}

async function read() {
  const consumer = kafka.consumer({
    groupId,
    heartbeatInterval: 200,
    // It heartbeats only between fetches, which by default wait for five seconds.
    maxWaitTimeInMs: 200,
    // It calls a dead coordinator until its retries run out, restarts as a new member, and then
    // waits for its old session to expire. With the defaults that takes half a minute.
    retry: { maxRetryTime: 100 },
    sessionTimeout: 3000,
  });
  consumer.on(consumer.events.CRASH, ({ payload }) => payload.restart || exitOn(payload.error));
  await consumer.connect();
  await consumer.subscribe({ topics: [topic], fromBeginning: true });
  await consumer.run({
    eachMessage: async ({ partition, message }) =>
      report("read", partition, message.offset, message.value),
  });
  await inputClosed;
  await consumer.disconnect();
}

async function write() {
  const producer = kafka.producer({
    idempotent: true,
    createPartitioner: Partitioners.DefaultPartitioner,
  });
  await producer.connect();
  for (let next = 0; !process.stdin.readableEnded; next++) {
    const message = { partition: next % partitions, value: String(next) };
    const [ack] = await producer.send({ topic, acks: -1, messages: [message] });
    report("wrote", ack.partition, ack.baseOffset, message.value);
    await pause(10);
  }
  await producer.disconnect();
}

Promise.all([read(), partitions > 0 && write()]).catch(exitOn);
