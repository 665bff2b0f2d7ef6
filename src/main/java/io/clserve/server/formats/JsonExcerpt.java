package io.clserve.server.formats;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.util.RawValue;

/** An object or an array in a request, which an answer can repeat while the body is retained. */
public final class JsonExcerpt {
  public static final int MAX_CHARS = 1 << 20;

  private final TextReader.Position start;
  private final long chars;

  JsonExcerpt(TextReader.Position start, long chars) {
    this.start = start;
    this.chars = chars;
  }

  /** As new maps and lists, in which numbers keep their spelling. Empty if it is too long. */
  public Optional<Object> copy() {
    var copy = new ArrayList<@Nullable Object>();
    if (chars <= MAX_CHARS) {
      JsonInput.readAgain(start, parser -> copy.add(value(parser)));
    }
    return copy.isEmpty() ? Optional.empty() : Optional.ofNullable(copy.getFirst());
  }

  private static @Nullable Object value(JsonParser parser) {
    return switch (parser.currentToken()) {
      case START_OBJECT -> {
        var members = new LinkedHashMap<String, @Nullable Object>();
        for (String name = parser.nextName(); name != null; name = parser.nextName()) {
          parser.nextToken();
          members.put(name, value(parser));
        }
        yield members;
      }
      case START_ARRAY -> {
        var items = new ArrayList<@Nullable Object>();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          items.add(value(parser));
        }
        yield items;
      }
      case VALUE_NULL -> null;
      default ->
          parser.hasToken(JsonToken.VALUE_STRING) || parser.isNaN()
              ? parser.getString()
              : new RawValue(parser.getString());
    };
  }
}
