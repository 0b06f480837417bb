import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** The commands of tests/clients/README.md, on kafka-clients with its default settings. */
public final class Client {
  private final String bootstrap;
  private final String topic;

  private Client(String bootstrap, String topic) {
    this.bootstrap = bootstrap;
    this.topic = topic;
  }

  public static void main(String[] args) throws Exception {
    var client = new Client(args[1], args[2]);
    switch (args[0]) {
      case "produce" -> client.produce(args[3]);
      case "stream" -> client.stream(Integer.parseInt(args[3]));
      case "follow" -> client.follow(Integer.parseInt(args[3]), "read_uncommitted");
      case "follow-committed" -> client.follow(Integer.parseInt(args[3]), "read_committed");
      case "transact" ->
          new Transactor(args[1], args[2], args[3], args.length > 4 ? args[4] : null).obeyInput();
      case "round-trip" -> client.roundTrips(List.of(args).subList(3, args.length));
      case "describe" -> client.describe();
      default -> throw new IllegalArgumentException("unknown command " + args[0]);
    }
  }

  private void produce(String codec) {
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    try (var producer = producer(codec)) {
      input.lines().forEach(line -> producer.send(record(0, line), (ack, error) -> exitOn(error)));
    }
  }

  private void stream(int partitions) throws InterruptedException {
    var inputWatcher = new Thread(Client::awaitEndOfInput);
    inputWatcher.setDaemon(true);
    inputWatcher.start();
    try (var producer = producer("none")) {
      for (int next = 0; inputWatcher.isAlive(); next++) {
        String number = Integer.toString(next);
        producer.send(
            record(next % partitions, number),
            (ack, error) -> {
              exitOn(error);
              long micros = TimeUnit.NANOSECONDS.toMicros(System.nanoTime());
              System.out.printf("%s %s %s %s%n", number, ack.partition(), ack.offset(), micros);
            });
        inputWatcher.join(1);
      }
    }
  }

  private void follow(int partitions, String isolation) {
    // Without a reset policy, a broker that wrongly calls a position out of range fails the test.
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers", bootstrap,
            "auto.offset.reset", "none",
            "isolation.level", isolation);
    var assigned =
        IntStream.range(0, partitions).mapToObj(p -> new TopicPartition(topic, p)).toList();
    try (var consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(assigned);
      consumer.seekToBeginning(assigned);
      while (true) {
        for (var record : consumer.poll(Duration.ofSeconds(1))) {
          System.out.println(record.partition() + " " + record.offset() + " " + record.value());
        }
      }
    }
  }

  private void roundTrips(List<String> files) throws Exception {
    for (String file : files) {
      try {
        System.out.println("read " + roundTrip(file));
      } catch (ExecutionException failure) {
        if (!(failure.getCause() instanceof AuthenticationException)) {
          throw failure;
        }
        var reasons = new StringBuilder("refused");
        for (var cause = failure.getCause(); cause != null; cause = cause.getCause()) {
          reasons.append(' ').append(cause);
        }
        System.out.println(reasons);
      }
    }
  }

  private String roundTrip(String file) throws Exception {
    var settings = new Properties();
    settings.put("bootstrap.servers", bootstrap);
    try (var text = Files.newBufferedReader(Path.of(file))) {
      settings.load(text);
    }
    long offset;
    try (var producer =
        new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      offset = producer.send(record(0, file)).get().offset();
    }
    // Closing waits for the fetch that is under way.
    settings.put("fetch.max.wait.ms", "10");
    var partition = new TopicPartition(topic, 0);
    try (var consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.assign(List.of(partition));
      consumer.seek(partition, offset);
      return consumer.poll(Duration.ofSeconds(30)).iterator().next().value();
    }
  }

  private void describe() throws ExecutionException, InterruptedException {
    try (var admin = Admin.create(Map.of("bootstrap.servers", bootstrap))) {
      var description = admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic);
      for (var partition : description.partitions()) {
        System.out.printf(
            "{\"leader\": %d, \"replicas\": %s, \"isr\": %s}%n",
            partition.leader() == null ? -1 : partition.leader().id(),
            ids(partition.replicas()),
            ids(partition.isr()));
      }
    }
  }

  private KafkaProducer<String, String> producer(String codec) {
    Map<String, Object> settings =
        Map.of("bootstrap.servers", bootstrap, "compression.type", codec);
    return new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer());
  }

  private ProducerRecord<String, String> record(int partition, String value) {
    return new ProducerRecord<>(topic, partition, null, value);
  }

  private static List<Integer> ids(List<Node> nodes) {
    return nodes.stream().map(Node::id).toList();
  }

  private static void awaitEndOfInput() {
    try {
      System.in.readAllBytes();
    } catch (IOException error) {
      exitOn(error);
    }
  }

  private static void exitOn(Exception error) {
    if (error != null) {
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }
}
