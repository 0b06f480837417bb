import java.io.IOException;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;

/** The group member of tests/clients/README.md, on kafka-clients. */
public final class Member {
  private Member() {}

  public static void main(String[] args) throws InterruptedException {
    Thread.setDefaultUncaughtExceptionHandler((thread, error) -> exitOn(error));
    String bootstrap = args[0];
    String topic = args[1];
    int partitions = Integer.parseInt(args[3]);
    var settings = new HashMap<String, Object>();
    settings.put("bootstrap.servers", bootstrap);
    settings.put("group.id", args[2]);
    settings.put("auto.offset.reset", "earliest");
    settings.put("auto.commit.interval.ms", 100);
    for (String setting : Arrays.copyOfRange(args, 4, args.length)) {
      String[] nameAndValue = setting.split("=", 2);
      settings.put(nameAndValue[0], nameAndValue[1]);
    }

    var inputClosed = CompletableFuture.runAsync(Member::awaitEndOfInput);
    var reader = new Thread(() -> read(settings, topic, inputClosed));
    reader.start();
    if (partitions > 0) {
      write(bootstrap, topic, partitions, inputClosed);
    }
    reader.join();
  }

  private static void read(
      Map<String, Object> settings, String topic, CompletableFuture<Void> inputClosed) {
    try (var consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of(topic));
      while (!inputClosed.isDone()) {
        for (var record : consumer.poll(Duration.ofMillis(100))) {
          report("read", record.partition(), record.offset(), record.value());
        }
      }
    }
  }

  private static void write(
      String bootstrap, String topic, int partitions, CompletableFuture<Void> inputClosed)
      throws InterruptedException {
    Map<String, Object> settings = Map.of("bootstrap.servers", bootstrap);
    try (var producer =
        new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      for (int next = 0; !inputClosed.isDone(); next++) {
        String number = Integer.toString(next);
        producer.send(
            new ProducerRecord<>(topic, next % partitions, null, number),
            (ack, error) -> {
              exitOn(error);
              report("wrote", ack.partition(), ack.offset(), number);
            });
        Thread.sleep(10);
      }
    }
  }

  private static void report(String event, int partition, long offset, String value) {
    System.out.println(event + " " + partition + " " + offset + " " + value);
  }

  private static void awaitEndOfInput() {
    try {
      System.in.readAllBytes();
    } catch (IOException error) {
      exitOn(error);
    }
  }

  private static void exitOn(Throwable error) {
    if (error != null) {
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }
}
