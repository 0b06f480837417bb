import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Random;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.protocol.Message;
import org.apache.kafka.common.protocol.types.RawTaggedField;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** Fills one of kafka-clients' generated messages, following the definition shipped in its jar. */
final class RandomMessage {
  private static final String PACKAGE = "org.apache.kafka.common.message.";
  private static final String ALPHABET = "abcXYZ019._- \u00e9\u4e16";
  // Lengths and counts take a second varint byte from 127 on.
  private static final int[] LENGTHS = {0, 1, 3, 8, 20, 126, 127, 300};
  private static final long[] EDGES = {
    -1, 0, 1, Integer.MAX_VALUE, Long.MAX_VALUE, Long.MIN_VALUE
  };

  private final JsonNode definition;
  private final String className;
  private final short version;
  private final Random random;
  private final boolean unknownTags;

  /** The same seed gives the same known fields, with or without unknown tags beside them. */
  RandomMessage(JsonNode definition, short version, long seed, boolean unknownTags) {
    this.definition = definition;
    this.className = PACKAGE + definition.get("name").asText() + "Data";
    this.version = version;
    this.random = new Random(seed);
    this.unknownTags = unknownTags && covers(definition.get("flexibleVersions"));
  }

  static JsonNode definitionOf(String name) throws IOException {
    try (var file = Message.class.getResourceAsStream("/common/message/" + name + ".json")) {
      return new ObjectMapper().enable(JsonParser.Feature.ALLOW_COMMENTS).readTree(file);
    }
  }

  Message build() throws ReflectiveOperationException {
    return struct(className, definition, false);
  }

  private Message struct(String javaName, JsonNode declaration, boolean tagged)
      throws ReflectiveOperationException {
    var message = (Message) Class.forName(javaName).getConstructor().newInstance();
    for (JsonNode field : declaration.get("fields")) {
      // A field left at its default shows that both sides agree on when a tag is left out.
      boolean keepDefault = random.nextInt(field.has("tag") ? 3 : 10) == 0;
      if (!covers(field.get("versions")) || keepDefault) {
        continue;
      }
      Method setter = setter(message, field.get("name").asText());
      boolean isNull = covers(field.get("nullableVersions")) && random.nextInt(3) == 0;
      setter.invoke(message, isNull ? null : value(field, setter.getParameterTypes()[0]));
    }
    // Kafka leaves out a tagged struct that equals its default, whatever unknown tags it holds.
    if (unknownTags && !tagged) {
      message.unknownTaggedFields().add(new RawTaggedField(200, new byte[] {1, 2, 3}));
    }
    return message;
  }

  private Object value(JsonNode field, Class<?> javaType) throws ReflectiveOperationException {
    String type = field.get("type").asText();
    if (!type.startsWith("[]")) {
      return element(type, field);
    }
    Object array =
        javaType == List.class ? new ArrayList<>() : javaType.getConstructor().newInstance();
    Method add = Collection.class.getMethod("add", Object.class);
    int count = declarationOf(field).has("fields") ? random.nextInt(4) : length();
    for (int i = 0; i < count; i++) {
      add.invoke(array, element(type.substring(2), field));
    }
    return array;
  }

  private Object element(String type, JsonNode field) throws ReflectiveOperationException {
    return switch (type) {
      case "bool" -> Boolean.valueOf(random.nextBoolean());
      case "int8" -> Byte.valueOf((byte) number());
      case "int16" -> Short.valueOf((short) number());
      case "uint16" -> Integer.valueOf((int) number() & 0xffff);
      case "int32" -> Integer.valueOf((int) number());
      case "int64" -> Long.valueOf(number());
      case "float64" -> Double.valueOf(number() / 8.0);
      case "uuid" -> new Uuid(random.nextLong(), random.nextLong());
      case "string" -> text();
      case "bytes" -> bytes();
      case "records" -> MemoryRecords.readableRecords(ByteBuffer.wrap(bytes()));
      default -> struct(className + "$" + type, declarationOf(field), field.has("tag"));
    };
  }

  /** A struct that several fields share is declared apart from them. */
  private JsonNode declarationOf(JsonNode field) {
    String type = field.get("type").asText().replace("[]", "");
    for (JsonNode common : definition.path("commonStructs")) {
      if (common.get("name").asText().equals(type)) {
        return common;
      }
    }
    return field;
  }

  private long number() {
    return random.nextInt(4) == 0 ? EDGES[random.nextInt(EDGES.length)] : random.nextLong();
  }

  private int length() {
    return LENGTHS[random.nextInt(LENGTHS.length)];
  }

  private String text() {
    var text = new StringBuilder();
    random.ints(length(), 0, ALPHABET.length()).forEach(i -> text.append(ALPHABET.charAt(i)));
    return text.toString();
  }

  private byte[] bytes() {
    var bytes = new byte[length()];
    random.nextBytes(bytes);
    return bytes;
  }

  /** Whether a range such as "3", "3+", "3-7" or "none" holds this message's version. */
  private boolean covers(JsonNode range) {
    if (range == null || range.asText().equals("none")) {
      return false;
    }
    String[] ends = range.asText().replace("+", "-" + Short.MAX_VALUE).split("-");
    return Short.parseShort(ends[0]) <= version
        && version <= Short.parseShort(ends[ends.length - 1]);
  }

  private static Method setter(Message message, String field) {
    return Arrays.stream(message.getClass().getMethods())
        .filter(method -> method.getName().equalsIgnoreCase("set" + field))
        .findFirst()
        .orElseThrow();
  }
}
