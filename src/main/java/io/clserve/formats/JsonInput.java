package io.clserve.formats;

import io.clserve.model.Code;
import io.clserve.model.DType;
import io.clserve.model.Names;
import io.clserve.model.Problem;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;

/**
 * Reads JSON token by token, so that large arrays never become objects. Each method reads the value
 * at the current token.
 */
public final class JsonInput {
  private static final int MAX_DEPTH = 64;
  private static final int MAX_NAME_CHARS = 4096;

  /** Members and items that are not data. Each costs heap. */
  private static final int MAX_ITEMS = 1 << 18;

  private static final int ITEM_BYTES = 64;

  private static final Pattern VALUE_OPENING =
      Pattern.compile("(?s)\\{\\s*\"\\w+\"\\s*:.*|\\[[-+\\w\\s.,\"\\[\\]]{2,}");
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .enable(
              JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS,
              JsonReadFeature.ALLOW_UNESCAPED_CONTROL_CHARS)
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(MAX_DEPTH)
                  .maxNameLength(MAX_NAME_CHARS)
                  .maxNumberLength(JsonValues.MAX_NUMBER_CHARS)
                  .maxStringLength(Integer.MAX_VALUE)
                  .build())
          .build();

  private final JsonParser parser;
  private final JsonValues values;
  private int items;

  private JsonInput(JsonParser parser, MemorySegment text) {
    this.parser = parser;
    this.values = new JsonValues(this, parser, text);
  }

  /** Reads one JSON value. The memory is overwritten with the data of the argument values in it. */
  public static <T> T read(MemorySegment text, String field, Function<JsonInput, T> reader) {
    try (JsonParser parser = FACTORY.createParser(ObjectReadContext.empty(), Texts.reader(text))) {
      if (parser.nextToken() == null) {
        throw Problem.request(field, "The %s is empty, where JSON is expected.".formatted(field));
      }
      T result = reader.apply(new JsonInput(parser, text));
      if (parser.nextToken() != null) {
        throw Problem.request(field, "The %s has more after its JSON value.".formatted(field));
      }
      return result;
    } catch (JacksonException e) {
      TokenStreamLocation at = e.getLocation();
      String where =
          at == null || at.getLineNr() < 1
              ? ""
              : " at line %d, column %d".formatted(at.getLineNr(), at.getColumnNr());
      String why =
          e.getOriginalMessage()
              .replaceAll(
                  "(?s)\\s*\\((start marker|for \\w+ starting) at.*|, from `[^`]*`|: enable `.*|"
                      + " \\(not recognized as one since.*",
                  "");
      throw Problem.request(field, "The %s is not valid JSON%s: %s.".formatted(field, where, why));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Whether text opens as a JSON object does. No OpenCL source does. */
  public static boolean startsAsObject(MemorySegment text) {
    return opening(text).startsWith("{");
  }

  /**
   * Whether a body of no stated type is an argument value, and not bytes that happen to start with
   * a bracket.
   */
  public static boolean looksLikeValue(MemorySegment body) {
    return VALUE_OPENING.matcher(opening(body)).matches();
  }

  static String opening(MemorySegment text) {
    return Texts.decode(text.asSlice(0, Math.min(text.byteSize(), 256))).strip();
  }

  public boolean isNull() {
    return parser.currentToken() == JsonToken.VALUE_NULL;
  }

  public boolean isString() {
    return parser.currentToken() == JsonToken.VALUE_STRING;
  }

  public boolean isObject() {
    return parser.currentToken() == JsonToken.START_OBJECT;
  }

  public boolean isArray() {
    return parser.currentToken() == JsonToken.START_ARRAY;
  }

  /** Calls back with each member's name, at the member's value. */
  public void members(String field, Consumer<String> member) {
    require(isObject(), field, "an object");
    for (String name = parser.nextName(); name != null; name = parser.nextName()) {
      parser.nextToken();
      count();
      HeapUse.add(name.length());
      member.accept(name);
    }
  }

  /** The same for an object of known fields, where null means absent. */
  public void fields(String field, List<String> known, Consumer<String> member) {
    members(
        field,
        name -> {
          Names.requireField(name, known);
          if (!isNull()) {
            member.accept(name);
          }
        });
  }

  /** An array's items. A single item may stand without brackets. */
  public <T> List<T> list(Supplier<T> item) {
    if (!isArray()) {
      return List.of(item.get());
    }
    var list = new ArrayList<T>();
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      count();
      list.add(item.get());
    }
    return list;
  }

  /** A string of at most so many characters, or else the problem. */
  public String text(String field, long maxChars, Supplier<Problem> tooLong) {
    return string(field, maxChars, tooLong, HeapUse::add);
  }

  /** A short string. */
  public String name(String field) {
    String name = fleeting(field);
    HeapUse.add(name.length());
    return name;
  }

  /** A short string that is not kept. */
  String fleeting(String field) {
    return string(
        field,
        MAX_NAME_CHARS,
        () ->
            Problem.request(
                field, "'%s' is longer than %d characters.".formatted(field, MAX_NAME_CHARS)),
        _ -> {});
  }

  private String string(
      String field, long maxChars, Supplier<Problem> tooLong, LongConsumer moreBytes) {
    require(parser.currentToken() == JsonToken.VALUE_STRING, field, "a string");
    var text =
        new TextCollector(
            length -> {
              if (length > maxChars) {
                throw tooLong.get();
              }
            },
            moreBytes);
    parser.readString(text);
    return text.toString();
  }

  /** A short string, a number or a boolean, as its text. */
  public String word(String field) {
    require(parser.currentToken().isScalarValue() && !isNull(), field, "a string or a number");
    return parser.currentToken() == JsonToken.VALUE_STRING ? name(field) : parser.getString();
  }

  public long whole(String field, long min) {
    require(
        parser.currentToken().isNumeric() || parser.currentToken() == JsonToken.VALUE_STRING,
        field,
        "a whole number");
    String text = word(field).strip();
    try {
      long value =
          parser.currentToken() == JsonToken.VALUE_NUMBER_INT
                  || JsonValues.NUMBER.matcher(text).matches()
              ? Scalars.parse(text.toCharArray(), text.length(), DType.INT64)
              : -1;
      if (value >= min) {
        return value;
      }
    } catch (Scalars.DoesNotFit _) {
      // Told below.
    }
    throw Problem.request(
        field,
        "'%s' must be a whole number from %d to 2^63 - 1, but is %s."
            .formatted(field, min, Problem.quote(text)));
  }

  public boolean flag(String field) {
    require(parser.currentToken().isBoolean(), field, "true or false");
    return parser.getBooleanValue();
  }

  /** The one of some choices whose text is given. */
  public <T> T choice(String field, List<T> choices) {
    String given = name(field);
    return choices.stream()
        .filter(choice -> String.valueOf(choice).equals(given))
        .findFirst()
        .orElseThrow(
            () ->
                Problem.request(
                    field,
                    "Unknown %s %s. %s"
                        .formatted(
                            field,
                            Problem.quote(given),
                            Names.suggest(given, choices.stream().map(String::valueOf).toList()))));
  }

  /** An argument value, in its short or long form. */
  public Value value() {
    return values.read();
  }

  /** Objects are counted even so, since the parser keeps their names to find duplicates. */
  void skip() {
    if (isObject()) {
      members("object", _ -> skip());
    } else if (isArray()) {
      while (parser.nextToken() != JsonToken.END_ARRAY) {
        skip();
      }
    }
  }

  void require(boolean holds, String field, String expected) {
    if (!holds) {
      String got =
          isObject()
              ? "an object"
              : isArray()
                  ? "an array"
                  : parser.currentToken() == JsonToken.VALUE_STRING
                      ? "a string"
                      : parser.getString();
      throw Problem.request(field, "'%s' must be %s, but is %s.".formatted(field, expected, got));
    }
  }

  private void count() {
    HeapUse.add(ITEM_BYTES);
    if (++items > MAX_ITEMS) {
      throw new Problem(
          Code.TOO_LARGE,
          "The JSON has more than %d members and items, data aside. Split the request."
              .formatted(MAX_ITEMS));
    }
  }
}
