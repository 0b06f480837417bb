import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Grouped;
import org.apache.kafka.streams.kstream.Materialized;

/**
 * A Kafka Streams application. It counts numbers by their remainder, and for each one writes
 * "remainder count number".
 *
 * <p>Usage: Counter PROPERTIES_FILE INPUT OUTPUT DIVISOR
 */
public final class Counter {
  public static void main(String[] args) throws Exception {
    var settings = new Properties();
    try (var text = Files.newBufferedReader(Path.of(args[0]))) {
      settings.load(text);
    }
    settings.put("default.key.serde", Serdes.StringSerde.class);
    settings.put("default.value.serde", Serdes.StringSerde.class);
    int divisor = Integer.parseInt(args[3]);

    var builder = new StreamsBuilder();
    builder.<String, String>stream(args[1])
        .groupBy((none, number) -> "" + Long.parseLong(number) % divisor, Grouped.as("numbers"))
        .aggregate(() -> "", Counter::countOn, Materialized.as("counts"))
        .toStream()
        .to(args[2]);

    var streams = new KafkaStreams(builder.build(), settings);
    streams.setUncaughtExceptionHandler(
        error -> {
          error.printStackTrace();
          Runtime.getRuntime().halt(1);
          return null;
        });
    streams.setStateListener((now, before) -> System.out.println(now));
    streams.start();
  }

  private static String countOn(String remainder, String number, String before) {
    long count = before.isEmpty() ? 0 : Long.parseLong(before.split(" ")[1]);
    return remainder + " " + (count + 1) + " " + number;
  }
}
