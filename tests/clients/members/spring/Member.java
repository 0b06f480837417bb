package member;

import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;

/** The group member of tests/clients/README.md, as a Spring Boot application. */
@SpringBootApplication(proxyBeanMethods = false)
public class Member {
  private final KafkaTemplate<String, String> template;

  Member(KafkaTemplate<String, String> template) {
    this.template = template;
  }

  public static void main(String[] args) throws InterruptedException {
    Thread.setDefaultUncaughtExceptionHandler((thread, error) -> exitOn(error));
    int partitions = Integer.parseInt(args[3]);
    var inputClosed = CompletableFuture.runAsync(Member::awaitEndOfInput);
    try (var context =
        SpringApplication.run(
            Member.class,
            "--member.bootstrap=" + args[0],
            "--member.topic=" + args[1],
            "--member.group=" + args[2])) {
      if (partitions > 0) {
        context.getBean(Member.class).write(partitions, inputClosed);
      }
      inputClosed.join();
    }
  }

  @KafkaListener(topics = "${member.topic}")
  void read(ConsumerRecord<String, String> record) {
    report("read", record.partition(), record.offset(), record.value());
  }

  private void write(int partitions, CompletableFuture<Void> inputClosed)
      throws InterruptedException {
    for (int next = 0; !inputClosed.isDone(); next++) {
      String number = Integer.toString(next);
      template
          .sendDefault(next % partitions, null, number)
          .whenComplete(
              (result, error) -> {
                exitOn(error);
                var ack = result.getRecordMetadata();
                report("wrote", ack.partition(), ack.offset(), number);
              });
      Thread.sleep(10);
    }
    template.flush();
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
