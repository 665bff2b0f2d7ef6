package io.clserve.server.formats;

import io.clserve.shared.expressions.Expression;
import io.clserve.shared.expressions.ExpressionException;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.DType;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Scalars;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.exc.StreamConstraintsException;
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

  static final int ITEM_BYTES = 64;

  /** What a character of an expression can cost once it is parsed. */
  private static final int EXPRESSION_CHAR_BYTES = 32;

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

  private JsonInput(JsonParser parser, TextReader text) {
    this.parser = parser;
    this.values = new JsonValues(this, parser, text);
  }

  /** Reads one JSON value. The data of the argument values in it stays in the memory. */
  public static <T> T read(MemorySegment bytes, String field, Function<JsonInput, T> reader) {
    try (TextReader text = TextReader.of(bytes);
        JsonParser parser = FACTORY.createParser(ObjectReadContext.empty(), text)) {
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
      if (e instanceof StreamConstraintsException) {
        throw tooLarge(field, "The %s is past a limit of JSON: %s.".formatted(field, why));
      }
      throw Problem.request(field, "The %s is not valid JSON%s: %s.".formatted(field, where, why));
    }
  }

  private static Problem tooLarge(String field, String detail) {
    return new Problem(Code.TOO_LARGE, detail).with("field", field);
  }

  /** Goes back to a value that has been read, and so is valid. */
  static void readAgain(TextReader.Position start, Consumer<JsonParser> reader) {
    try (JsonParser parser = FACTORY.createParser(ObjectReadContext.empty(), start.open())) {
      parser.nextToken();
      reader.accept(parser);
    }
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
      HeapMeter.add(name.length());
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
    return string(field, maxChars, tooLong, HeapMeter::add);
  }

  /** A short string. */
  public String name(String field) {
    String name = unmetered(field);
    HeapMeter.add(name.length());
    return name;
  }

  /** A short string that is not kept, and so does not count against the heap. */
  String unmetered(String field) {
    return string(
        field,
        MAX_NAME_CHARS,
        () ->
            tooLarge(field, "'%s' is longer than %d characters.".formatted(field, MAX_NAME_CHARS)),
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
    return wholeOf(field, numberText(field, "a whole number"), min);
  }

  /** A whole number of 0 or more, or an expression. */
  public Expression size(String field) {
    return parse(field, sizeText(field));
  }

  /** The same, not parsed yet. */
  String sizeText(String field) {
    String text = numberText(field, "a whole number or an expression");
    return isNumber(text) ? Long.toString(wholeOf(field, text, 0)) : metered(text);
  }

  /** Any number, or an expression. */
  public Expression expression(String field) {
    return parseExpression(field, numberText(field, "a number or an expression"));
  }

  /** The same, for a text that has been read. */
  public static Expression parseExpression(String field, String text) {
    return parse(field, metered(text));
  }

  static String metered(String expression) {
    HeapMeter.add((long) EXPRESSION_CHAR_BYTES * expression.length());
    return expression;
  }

  private static Expression parse(String field, String text) {
    try {
      return Expression.parse(text);
    } catch (ExpressionException e) {
      throw e.inField(field);
    }
  }

  private String numberText(String field, String expected) {
    require(parser.currentToken().isNumeric() || isString(), field, expected);
    return word(field).strip();
  }

  private boolean isNumber(String text) {
    return parser.currentToken() == JsonToken.VALUE_NUMBER_INT
        || JsonValues.NUMBER.matcher(text).matches();
  }

  private long wholeOf(String field, String text, long min) {
    try {
      long value = isNumber(text) ? NumberText.parse(text, DType.INT64) : -1;
      if (value >= min) {
        return value;
      }
    } catch (Scalars.DoesNotFit _) {
      // Refused below.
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
  public ArgumentValue value() {
    return values.read();
  }

  /** Has the reader read the value, and notes where it lies if it is an object or an array. */
  public Optional<JsonExcerpt> excerpt(Runnable reader) {
    TextReader.Position start = isObject() || isArray() ? values.start() : null;
    long first = parser.currentLocation().getCharOffset();
    reader.run();
    long chars = parser.currentLocation().getCharOffset() - first;
    return Optional.ofNullable(start).map(from -> new JsonExcerpt(from, chars));
  }

  /** Passes over an array or a string, and gives the place from which it can be read again. */
  TextReader.Position skipForLater() {
    TextReader.Position start = values.start();
    skip();
    return start;
  }

  /** A skipped object still counts as heap, since the parser keeps its names to find duplicates. */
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

  void count() {
    HeapMeter.add(ITEM_BYTES);
    if (++items > MAX_ITEMS) {
      throw new Problem(
          Code.TOO_LARGE,
          "The JSON has more than %d members and items, data aside. Split the request."
              .formatted(MAX_ITEMS));
    }
  }
}
