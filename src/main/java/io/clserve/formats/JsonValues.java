package io.clserve.formats;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.util.Objects.requireNonNullElse;

import io.clserve.model.DType;
import io.clserve.model.Problem;
import io.clserve.model.Shape;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.Base64Variant;
import tools.jackson.core.Base64Variants;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.exc.StreamReadException;

/**
 * Reads argument values. Their data is written back over the text that the parser has already
 * consumed, which is never shorter, so that it needs no memory of its own.
 */
final class JsonValues {
  static final int MAX_NUMBER_CHARS = 1000;
  static final Pattern NUMBER =
      Pattern.compile("[-+]?(?:(?:\\d++\\.?\\d*+|\\.\\d++)(?:[eE][-+]?\\d++)?|Infinity)|NaN");

  private static final List<String> FIELDS =
      List.of(
          "data",
          "base64",
          "dtype",
          "shape",
          "length",
          "bytes",
          "buffer",
          "order",
          "channelType",
          "normalized",
          "addressing",
          "filter");
  private static final Base64Variant BASE64 = Base64Variants.MIME_NO_LINEFEEDS.withPaddingAllowed();

  private final JsonInput input;
  private final JsonParser parser;
  private final MemorySegment memory;
  private final byte[] digits = new byte[MAX_NUMBER_CHARS];
  private long written;

  JsonValues(JsonInput input, JsonParser parser, MemorySegment memory) {
    this.input = input;
    this.parser = parser;
    this.memory = memory;
  }

  Value read() {
    if (input.isNull()) {
      return Value.NULL;
    }
    return input.isObject() ? new LongForm().read() : Value.of(new NumberWalk().read());
  }

  private final class LongForm {
    private @Nullable Content content;
    private @Nullable DType dtype;
    private @Nullable Shape shape;
    private @Nullable Long length;
    private @Nullable Long bytes;
    private @Nullable String buffer;
    private final Map<String, String> settings = new HashMap<>(0);

    Value read() {
      input.fields(
          "value",
          FIELDS,
          field -> {
            if ((content != null || buffer != null)
                && List.of("data", "base64", "buffer").contains(field)) {
              throw Problem.request(
                  field, "A value has only one of 'data', 'base64' and 'buffer'.");
            }
            switch (field) {
              case "data" -> content = new NumberWalk().read();
              case "base64" -> content = base64();
              case "dtype" -> dtype = input.choice(field, List.of(DType.values()));
              case "shape" -> shape = new Shape(input.list(() -> input.whole(field, 0)));
              case "length" -> length = input.whole(field, 0);
              case "bytes" -> bytes = input.whole(field, 0);
              case "buffer" -> buffer = input.name(field);
              default -> settings.put(field, input.word(field));
            }
          });
      return new Value(content, dtype, shape, length, bytes, buffer, false, settings);
    }
  }

  private Content base64() {
    input.require(parser.currentToken() == JsonToken.VALUE_STRING, "base64", "a string");
    long start = written;
    try {
      parser.readBinaryValue(
          BASE64,
          new ByteSink() {
            @Override
            public void write(MemorySegment bytes) {
              MemorySegment.copy(bytes, 0, memory, written, bytes.byteSize());
              written += bytes.byteSize();
            }
          });
    } catch (IllegalArgumentException | StreamReadException e) {
      throw Problem.request(
          "base64",
          "'base64' is not valid base64: "
              + String.valueOf(e.getMessage()).lines().findFirst().orElse(""));
    }
    return new Content.Raw(memory.asSlice(start, written - start), 0);
  }

  /** Finds the shape of nested arrays, and keeps the text of their numbers. */
  private final class NumberWalk {
    private final List<Long> axes = new ArrayList<>();
    private int rank = -1;
    private long count;
    private @Nullable String fault;

    Content read() {
      if (!input.isArray()) {
        // A lone number has no bracket or comma whose place the closing comma could take.
        String text = number();
        return new Content.Numbers(Texts.encode(text + ","), Shape.SCALAR, fault);
      }
      long start = written;
      array(0);
      return new Content.Numbers(
          memory.asSlice(start, written - start),
          fault == null ? new Shape(axes) : Shape.of(count),
          fault);
    }

    private void array(int depth) {
      if (axes.size() == depth) {
        axes.add(-1L);
      }
      long items = 0;
      for (; parser.nextToken() != JsonToken.END_ARRAY; items++) {
        if (input.isArray()) {
          array(depth + 1);
        } else {
          reach(depth + 1);
          keepNumber();
          count++;
        }
      }
      if (items == 0) {
        reach(depth + 1);
      }
      if (axes.get(depth) < 0) {
        axes.set(depth, items);
      } else if (axes.get(depth) != items) {
        fail(
            "is ragged: a row has %d items where earlier rows have %d. Make all rows the same length."
                .formatted(items, axes.get(depth)));
      }
    }

    private void reach(int depth) {
      if (rank >= 0 && rank != depth) {
        fail("is ragged: its numbers are not all nested equally deep. Make all rows alike.");
      }
      rank = depth;
    }

    private void keepNumber() {
      if (parser.currentToken().isNumeric()
          && !parser.isNaN()
          && parser.getStringLength() <= MAX_NUMBER_CHARS) {
        char[] chars = parser.getStringCharacters();
        int offset = parser.getStringOffset();
        int length = parser.getStringLength();
        for (int at = 0; at < length; at++) {
          digits[at] = (byte) chars[offset + at];
        }
        MemorySegment.copy(digits, 0, memory, JAVA_BYTE, written, length);
        written += length;
      } else {
        String text = number();
        if (fault != null) {
          return;
        }
        text.chars().forEach(c -> memory.set(JAVA_BYTE, written++, (byte) c));
      }
      memory.set(JAVA_BYTE, written++, (byte) ',');
    }

    private String number() {
      JsonToken token = parser.currentToken();
      if (token.isBoolean()) {
        return parser.getBooleanValue() ? "1" : "0";
      }
      String text =
          token == JsonToken.VALUE_STRING
              ? input.fleeting("data").strip()
              : input.isObject() ? "an object" : parser.getString();
      input.skip();
      if (text.length() > MAX_NUMBER_CHARS || !NUMBER.matcher(text).matches()) {
        fail(
            "has %s%s, which is no number."
                .formatted(
                    token == JsonToken.VALUE_STRING ? Problem.quote(text) : text,
                    axes.isEmpty() ? "" : " at index " + count));
      }
      return text;
    }

    private void fail(String why) {
      fault = requireNonNullElse(fault, why);
    }
  }
}
