package io.clserve.server.formats;

import static java.util.Objects.requireNonNullElse;

import io.clserve.shared.model.Code;
import io.clserve.shared.model.DType;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Shape;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.apache.commons.io.output.CountingOutputStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.Base64Variant;
import tools.jackson.core.Base64Variants;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.exc.StreamReadException;

/**
 * Reads argument values. Their data is only checked and measured. It is read a second time once its
 * type and its target are known, so that it needs no memory of its own.
 */
final class JsonValues {
  static final int MAX_NUMBER_CHARS = 1000;
  static final Pattern NUMBER =
      Pattern.compile("[-+]?(?:(?:\\d++\\.?\\d*+|\\.\\d++)(?:[eE][-+]?\\d++)?|Infinity)|NaN");

  static final List<String> FIELDS =
      List.of(
          "data",
          "base64",
          "dtype",
          "shape",
          "length",
          "bytes",
          "buffer",
          "offset",
          "order",
          "channelType",
          "normalized",
          "addressing",
          "filter");

  /** The widest vector. Only the values of a scalar or a vector can be expressions. */
  private static final int MAX_COMPUTED_VALUES = 16;

  private static final Base64Variant BASE64 = Base64Variants.MIME_NO_LINEFEEDS.withPaddingAllowed();

  private final JsonInput input;
  private final JsonParser parser;
  private final TextReader text;
  private long largestStructBytes;

  JsonValues(JsonInput input, JsonParser parser, TextReader text) {
    this.input = input;
    this.parser = parser;
    this.text = text;
  }

  ArgumentValue read() {
    if (input.isNull()) {
      return ArgumentValue.NULL;
    }
    return new Fields().read();
  }

  private final class Fields {
    private @Nullable Content content;
    private @Nullable String dtype;
    private @Nullable Shape shape;
    private @Nullable Long length;
    private @Nullable Long bytes;
    private @Nullable String buffer;
    private final Map<String, String> settings = new HashMap<>(0);
    private final Map<String, List<String>> expressions = new HashMap<>(0);

    ArgumentValue read() {
      if (!input.isObject()) {
        readData();
        return value();
      }
      TextReader.Position start = start();
      int depth = depth();
      Problem fault = null;
      for (String field = parser.nextName(); field != null; field = parser.nextName()) {
        if (!FIELDS.contains(field)) {
          skipStruct(depth);
          return ArgumentValue.of(new Content.Structs(start, Shape.SCALAR, null, field));
        }
        parser.nextToken();
        input.count();
        try {
          if (!input.isNull()) {
            readField(field);
          }
        } catch (Problem problem) {
          // A later field may yet show that this one is a struct's member, such as 'length'.
          if (problem.code() != Code.INVALID_REQUEST || field.equals("base64")) {
            throw problem;
          }
          fault = requireNonNullElse(fault, problem);
          skipStruct(depth + 1);
        }
      }
      if (fault != null) {
        throw fault;
      }
      return value();
    }

    private ArgumentValue value() {
      boolean counted =
          content instanceof Content.Numbers
              || shape != null
              || length != null
              || expressions.containsKey("shape")
              || expressions.containsKey("length");
      DType stated = dtype == null ? null : DTypeNames.parse(dtype, counted);
      return new ArgumentValue(
          content, stated, shape, length, bytes, buffer, false, settings, expressions);
    }

    private void readField(String field) {
      if ((content != null || buffer != null)
          && List.of("data", "base64", "buffer").contains(field)) {
        throw Problem.request(field, "A value has only one of 'data', 'base64' and 'buffer'.");
      }
      switch (field) {
        case "data" -> readData();
        case "base64" -> content = base64();
        case "dtype" -> dtype = input.name(field);
        case "shape" ->
            shape =
                numbers(field, input.list(() -> input.sizeText(field)))
                    .map(Shape::new)
                    .orElse(null);
        case "length" -> length = number(field);
        case "bytes" -> bytes = number(field);
        case "buffer" -> buffer = input.name(field);
        case "offset" -> expressions.put(field, List.of(input.sizeText(field)));
        default -> settings.put(field, input.word(field));
      }
    }

    private void readData() {
      var walk = new NumberWalk();
      content = walk.read();
      if (content instanceof Content.Numbers numbers && walk.mayBeExpressions()) {
        var texts = new ArrayList<String>();
        numbers.texts().forEach(each -> texts.add(JsonInput.metered(each)));
        expressions.put("data", texts);
      }
    }

    private @Nullable Long number(String field) {
      return numbers(field, List.of(input.sizeText(field))).map(List::getFirst).orElse(null);
    }

    /** Empty if any is an expression. They are then noted, for when their names have values. */
    private Optional<List<Long>> numbers(String field, List<String> sizes) {
      var numbers = new ArrayList<Long>();
      for (String size : sizes) {
        if (!NUMBER.matcher(size).matches()) {
          expressions.put(field, sizes);
          return Optional.empty();
        }
        numbers.add(Long.parseLong(size));
      }
      return Optional.of(numbers);
    }
  }

  private int depth() {
    return parser.streamReadContext().getNestingDepth();
  }

  /**
   * Passes the rest of what is open at that depth. The parser keeps one struct's names at a time,
   * to find duplicates, so only the largest struct counts against the heap.
   */
  private void skipStruct(int depth) {
    for (long bytes = 0; depth() >= depth; ) {
      if (parser.nextToken() == JsonToken.PROPERTY_NAME) {
        bytes += JsonInput.ITEM_BYTES + parser.currentName().length();
      }
      for (; largestStructBytes < bytes; largestStructBytes += JsonInput.ITEM_BYTES) {
        input.count();
      }
    }
  }

  /** Where the current object, array or string opens. The parser has read no further yet. */
  TextReader.Position start() {
    return text.positionOf(parser.currentLocation().getCharOffset() - 1);
  }

  private Content base64() {
    input.require(parser.currentToken() == JsonToken.VALUE_STRING, "base64", "a string");
    TextReader.Position start = start();
    var counter = new CountingOutputStream(OutputStream.nullOutputStream());
    try {
      parser.readBinaryValue(BASE64, counter);
    } catch (IllegalArgumentException | StreamReadException e) {
      throw Problem.request(
          "base64",
          "'base64' is not valid base64: "
              + String.valueOf(e.getMessage()).lines().findFirst().orElse(""));
    }
    return new Content.Raw(new Base64(start, counter.getByteCount()), null);
  }

  private record Base64(TextReader.Position start, long byteSize) implements Binary {
    @Override
    public void copyTo(MemorySegment target) {
      var sink =
          new ByteSink() {
            private long written;

            @Override
            public void write(MemorySegment bytes) {
              MemorySegment.copy(bytes, 0, target, written, bytes.byteSize());
              written += bytes.byteSize();
            }
          };
      JsonInput.readAgain(start, parser -> parser.readBinaryValue(BASE64, sink));
    }
  }

  private record NumberArray(TextReader.Position start) implements Content.Numbers.Source {
    @Override
    public void forEach(Consumer<String> number) {
      JsonInput.readAgain(
          start,
          parser -> {
            while (!parser.streamReadContext().inRoot()) {
              JsonToken token = parser.nextToken();
              if (token.isScalarValue()) {
                number.accept(token.isBoolean() ? digitOf(token) : parser.getString().strip());
              }
            }
          });
    }
  }

  static String digitOf(JsonToken truth) {
    return truth == JsonToken.VALUE_TRUE ? "1" : "0";
  }

  /** Finds the shape of nested arrays of numbers or of structs, and the first fault in them. */
  private final class NumberWalk {
    private final List<Long> axes = new ArrayList<>();
    private int rank = -1;
    private long count;
    private boolean structs;
    private @Nullable String fault;
    private boolean hasOtherThanText;

    /** Whether it is a scalar or a vector, whose only fault is text in the place of numbers. */
    boolean mayBeExpressions() {
      return fault != null && !hasOtherThanText && axes.size() <= 1 && count <= MAX_COMPUTED_VALUES;
    }

    Content read() {
      if (input.isObject()) {
        var struct = new Content.Structs(start(), Shape.SCALAR, null, null);
        skipStruct(depth());
        return struct;
      }
      if (!input.isArray()) {
        String number = number();
        return new Content.Numbers(each -> each.accept(number), Shape.SCALAR, fault);
      }
      TextReader.Position start = start();
      array(0);
      Shape shape = fault == null ? new Shape(axes) : Shape.of(count);
      return structs
          ? new Content.Structs(start, shape, fault, null)
          : new Content.Numbers(new NumberArray(start), shape, fault);
    }

    private void array(int depth) {
      if (axes.size() == depth) {
        axes.add(-1L);
      }
      long items = 0;
      for (; parser.nextToken() != JsonToken.END_ARRAY; items++) {
        if (input.isArray()) {
          array(depth + 1);
        } else if (input.isObject() && (structs || count == 0)) {
          reach(depth + 1);
          structs = true;
          skipStruct(depth());
          count++;
        } else {
          reach(depth + 1);
          if (!parser.currentToken().isNumeric()
              || parser.isNaN()
              || parser.getStringLength() > MAX_NUMBER_CHARS) {
            number();
          }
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

    /** The text of the current item. It is a fault if that is no number. */
    private String number() {
      JsonToken token = parser.currentToken();
      if (token.isBoolean()) {
        return digitOf(token);
      }
      String text =
          token == JsonToken.VALUE_STRING
              ? input.unmetered("data").strip()
              : input.isObject() ? "an object" : parser.getString();
      input.skip();
      if (text.length() > MAX_NUMBER_CHARS || !NUMBER.matcher(text).matches()) {
        hasOtherThanText |= token != JsonToken.VALUE_STRING;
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
