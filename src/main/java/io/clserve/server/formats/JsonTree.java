package io.clserve.server.formats;

import io.clserve.shared.model.Problem;
import java.io.Writer;
import java.lang.foreign.MemorySegment;
import java.nio.CharBuffer;
import java.util.Set;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.io.JsonStringEncoder;
import tools.jackson.databind.JacksonSerializable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.jsontype.TypeSerializer;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.util.RawValue;

/**
 * Reads a request as a tree that can be changed and written out again. Arrays and base64, which may
 * be data, stay in the text that they came in, and are copied from there when the tree is written.
 */
public final class JsonTree {
  /** The arrays that hold structure and not data. */
  private static final Set<String> OPENED = Set.of("steps", "args", "headers");

  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

  private JsonTree() {}

  /** Refuses a string of more than so many characters. */
  public static JsonNode read(MemorySegment json, String field, long maxChars) {
    return JsonInput.read(json, field, in -> node(in, field, maxChars));
  }

  private static JsonNode node(JsonInput in, String field, long maxChars) {
    if (in.isObject()) {
      ObjectNode object = NODES.objectNode();
      in.members(field, name -> object.set(name, node(in, name, maxChars)));
      return object;
    }
    if (in.isArray() && OPENED.contains(field)) {
      return NODES.arrayNode().addAll(in.list(() -> node(in, "item", maxChars)));
    }
    if (in.isArray() || (in.isString() && field.equals("base64"))) {
      return NODES.pojoNode(new InText(in.skipForLater()));
    }
    if (in.isString()) {
      return NODES.stringNode(
          in.text(
              field,
              maxChars,
              () -> Problem.tooLarge(Problem.quote(field), maxChars, "bytes", "source-size")));
    }
    return in.isNull() ? NODES.nullNode() : NODES.rawValueNode(new RawValue(in.word(field)));
  }

  private static final class InText extends JacksonSerializable.Base {
    private final TextReader.Position start;

    InText(TextReader.Position start) {
      this.start = start;
    }

    @Override
    public void serialize(JsonGenerator out, SerializationContext context) {
      JsonInput.readAgain(
          start,
          parser -> {
            copyToken(parser, out);
            while (!parser.streamReadContext().inRoot()) {
              parser.nextToken();
              copyToken(parser, out);
            }
          });
    }

    @Override
    public void serializeWithType(
        JsonGenerator out, SerializationContext context, TypeSerializer types) {
      serialize(out, context);
    }
  }

  /** Numbers keep their digits, and a long string is never whole on the heap. */
  private static void copyToken(JsonParser parser, JsonGenerator out) {
    if (parser.isNaN()) {
      out.writeString(parser.getString());
    } else if (parser.currentToken().isNumeric()) {
      out.writeNumber(parser.getString());
    } else if (parser.currentToken() == JsonToken.VALUE_STRING) {
      out.writeRawValue("\"");
      parser.readString(
          new Writer() {
            @Override
            public void write(char[] chars, int offset, int length) {
              var quoted = new StringBuilder(length);
              JsonStringEncoder.getInstance()
                  .quoteAsString(CharBuffer.wrap(chars, offset, length), quoted);
              out.writeRaw(quoted.toString());
            }

            @Override
            public void flush() {}

            @Override
            public void close() {}
          });
      out.writeRaw('"');
    } else {
      out.copyCurrentEvent(parser);
    }
  }
}
