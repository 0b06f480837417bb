import com.fasterxml.jackson.databind.JsonNode;
import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import org.apache.kafka.common.protocol.Message;
import org.apache.kafka.common.protocol.MessageUtil;

/**
 * Usage: CodecCheck ECHO_PROGRAM SEEDS API:VERSION...
 *
 * <p>Has the echo program decode and re-encode random requests and responses that kafka-clients
 * encoded. Prints one verdict a message type and version: "ok", or the first disagreement.
 */
public final class CodecCheck {
  private record Sample(JsonNode definition, short version, int seed) {
    Message message(boolean unknownTags) throws ReflectiveOperationException {
      // Neighbouring seeds start java.util.Random on nearly the same values.
      long spread = Objects.hash(name(), version, seed) * 0x9E3779B97F4A7C15L;
      return new RandomMessage(definition, version, spread, unknownTags).build();
    }

    byte[] encode(boolean unknownTags) throws ReflectiveOperationException {
      ByteBuffer buffer = MessageUtil.toByteBufferAccessor(message(unknownTags), version).buffer();
      var bytes = new byte[buffer.remaining()];
      buffer.get(bytes);
      return bytes;
    }

    String name() {
      return definition.get("name").asText();
    }
  }

  private CodecCheck() {}

  public static void main(String[] args) throws Exception {
    int seeds = Integer.parseInt(args[1]);
    List<Sample> samples = new ArrayList<>();
    for (String argument : Arrays.copyOfRange(args, 2, args.length)) {
      String[] apiAndVersion = argument.split(":");
      for (String direction : List.of("Request", "Response")) {
        JsonNode definition = RandomMessage.definitionOf(apiAndVersion[0] + direction);
        for (int seed = 0; seed < seeds; seed++) {
          samples.add(new Sample(definition, Short.parseShort(apiAndVersion[1]), seed));
        }
      }
    }

    DataInputStream echoes = echo(args[0], samples);
    for (int first = 0; first < samples.size(); first += seeds) {
      String problem = null;
      for (Sample sample : samples.subList(first, first + seeds)) {
        int length = echoes.readInt();
        byte[] echoed = length < 0 ? null : echoes.readNBytes(length);
        problem = problem == null ? disagreement(sample, echoed) : problem;
      }
      Sample sample = samples.get(first);
      System.out.println(
          sample.name() + " v" + sample.version() + ": " + (problem == null ? "ok" : problem));
    }
  }

  // The input is a file, so that the program may buffer its output as it likes.
  private static DataInputStream echo(String program, List<Sample> samples)
      throws IOException, InterruptedException, ReflectiveOperationException {
    Path input = Files.createTempFile("codec-check", ".frames");
    try {
      try (var frames = new DataOutputStream(Files.newOutputStream(input))) {
        for (Sample sample : samples) {
          // Every fourth message carries tags from some later release, which must be skipped.
          byte[] body = sample.encode(sample.seed() % 4 == 3);
          frames.write(
              ByteBuffer.allocate(9 + body.length)
                  .putShort(sample.definition().get("apiKey").shortValue())
                  .putShort(sample.version())
                  .put((byte) (sample.name().endsWith("Request") ? 0 : 1))
                  .putInt(body.length)
                  .put(body)
                  .array());
        }
      }
      Process echo =
          new ProcessBuilder(program)
              .redirectInput(input.toFile())
              .redirectError(ProcessBuilder.Redirect.INHERIT)
              .start();
      byte[] output = echo.getInputStream().readAllBytes();
      if (echo.waitFor() != 0) {
        throw new IOException(program + " exited with status " + echo.exitValue());
      }
      return new DataInputStream(new ByteArrayInputStream(output));
    } finally {
      Files.delete(input);
    }
  }

  private static String disagreement(Sample sample, byte[] echoed)
      throws ReflectiveOperationException {
    byte[] expected = sample.encode(false);
    if (Arrays.equals(expected, echoed)) {
      return null;
    }
    String fault = "could not be decoded";
    if (echoed != null) {
      int at = Arrays.mismatch(expected, echoed);
      fault = "at byte " + at + " has " + hexFrom(echoed, at) + " for " + hexFrom(expected, at);
    }
    return String.format("seed %d %s: %.1500s", sample.seed(), fault, sample.message(false));
  }

  private static String hexFrom(byte[] bytes, int start) {
    return "[" + HexFormat.of().formatHex(bytes, start, Math.min(start + 16, bytes.length)) + "]";
  }
}
