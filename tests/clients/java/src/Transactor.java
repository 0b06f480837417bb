import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** The `transact` command of tests/clients/README.md, on kafka-clients. */
final class Transactor {
  private final String topic;
  private final KafkaProducer<String, String> producer;
  private KafkaConsumer<String, String> consumer; // Null without a source.

  Transactor(String bootstrap, String topic, String name, String source) {
    this.topic = topic;
    Map<String, Object> writing = Map.of("bootstrap.servers", bootstrap, "transactional.id", name);
    producer = new KafkaProducer<>(writing, new StringSerializer(), new StringSerializer());
    if (source != null) {
      Map<String, Object> reading =
          Map.of(
              "bootstrap.servers", bootstrap,
              "group.id", name,
              "isolation.level", "read_committed",
              "auto.offset.reset", "earliest",
              "enable.auto.commit", false,
              "max.poll.records", 1);
      consumer = new KafkaConsumer<>(reading, new StringDeserializer(), new StringDeserializer());
      consumer.subscribe(List.of(source));
    }
  }

  void obeyInput() throws IOException, InterruptedException {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      try {
        takeStep(line.split(" "));
        System.out.println("ok");
      } catch (KafkaException | ExecutionException refusal) {
        System.out.println("refused " + refusal + " " + refusal.getCause());
      }
    }
  }

  private void takeStep(String[] words) throws ExecutionException, InterruptedException {
    switch (words[0]) {
      case "init" -> producer.initTransactions();
      case "begin" -> producer.beginTransaction();
      case "write" -> write(Integer.parseInt(words[1]), words[2]);
      case "copy" -> copy();
      case "commit" -> producer.commitTransaction();
      case "abort" -> abort();
      default -> throw new IllegalArgumentException("unknown step " + words[0]);
    }
  }

  private void write(int partition, String value) throws ExecutionException, InterruptedException {
    producer.send(new ProducerRecord<>(topic, partition, null, value)).get();
  }

  private void copy() throws ExecutionException, InterruptedException {
    ConsumerRecords<String, String> read;
    do {
      read = consumer.poll(Duration.ofSeconds(1));
    } while (read.isEmpty());
    write(0, read.iterator().next().value());
    producer.sendOffsetsToTransaction(read.nextOffsets(), consumer.groupMetadata());
  }

  private void abort() {
    producer.abortTransaction();
    if (consumer != null) {
      consumer
          .committed(consumer.assignment())
          .forEach((partition, at) -> consumer.seek(partition, at == null ? 0 : at.offset()));
    }
  }
}
