package io.clserve.server.requests;

import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.Content;
import io.clserve.server.formats.HeapMeter;
import io.clserve.server.formats.JsonInput;
import io.clserve.server.formats.JsonOutput;
import io.clserve.server.formats.Safetensors;
import io.clserve.server.formats.Texts;
import io.clserve.server.formats.Uploads;
import io.clserve.server.memory.Budget;
import io.clserve.server.memory.MemoryBudgets;
import io.clserve.server.settings.Limits;
import io.clserve.server.settings.Settings;
import io.clserve.shared.expressions.Expression;
import io.clserve.shared.expressions.ExpressionException;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Problem;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.springframework.stereotype.Component;

/** Reads a request from a body, in whichever format it came. The body stays as it is. */
@Component
public final class RequestParser {
  private static final String ARGUMENT = "arg.";
  private static final String REQUEST = "request";
  private static final int MAX_SHORT_FIELD_BYTES = 64 << 10;
  private static final List<String> JSON_WORDS = List.of("", "true", "false", "null");

  private final Limits limits;
  private final Uploads uploads;
  private final Budget textMemory;

  RequestParser(Settings settings, Uploads uploads, MemoryBudgets memory) {
    this.limits = settings.limits();
    this.uploads = uploads;
    this.textMemory = memory.text();
  }

  /**
   * Returns a new parser that has read all of the body. What it holds is valid, and counts against
   * the tenant's text memory, for as long as the body's segment is retained.
   */
  public <P extends FieldParser> P read(Body body, Supplier<P> newParser)
      throws InterruptedException {
    return read(body, body.bytes(), newParser);
  }

  /** The same, but JSON is read from these bytes, which may be a copy of the body's. */
  public <P extends FieldParser> P read(Body body, MemorySegment json, Supplier<P> newParser)
      throws InterruptedException {
    return metered(
        body,
        () -> {
          P parser = newParser.get();
          switch (body.kind()) {
            case SAFETENSORS -> readSafetensors(body, parser);
            case FORM -> body.parts().forEach(part -> readPart(part, body.bytes(part), parser));
            default -> {
              if (parser.needsFields() || json.byteSize() > 0) {
                readJson(json, "body", parser::readAll);
              }
            }
          }
          return parser;
        });
  }

  /** Reads a body in any way, and counts the text that it holds. */
  public <T> T metered(Body body, Supplier<T> reading) throws InterruptedException {
    return HeapMeter.parse(textMemory, body.tenant(), body.range(), reading);
  }

  /** A body that is one argument value in JSON. */
  public ArgumentValue readValue(Body body) throws InterruptedException {
    return metered(
            body, () -> JsonInput.read(uploads.limitedJson(body.bytes()), "body", JsonInput::value))
        .asData("body");
  }

  /** A body that is a safetensors file of one tensor. */
  public ArgumentValue readTensor(Body body) throws InterruptedException {
    Map<String, Content> tensors =
        HeapMeter.parse(
            textMemory,
            body.tenant(),
            body.range(),
            () -> Safetensors.read(body.bytes(), limits.jsonSize().toBytes()).tensors());
    if (tensors.size() != 1) {
      throw Problem.request(
          "body",
          "A buffer holds one tensor, but the safetensors file has %d (%s). Save each in a file of its own."
              .formatted(tensors.size(), Names.list(tensors.keySet())));
    }
    return ArgumentValue.of(tensors.values().iterator().next());
  }

  private void readSafetensors(Body body, FieldParser parser) {
    Safetensors file = Safetensors.read(body.bytes(), limits.jsonSize().toBytes());
    if (file.request() != null) {
      readJson(Texts.encode(file.request()), REQUEST, parser::readAll);
    } else if (parser.needsFields()) {
      throw Problem.request(
          REQUEST,
          "The safetensors file needs the JSON request as a string in __metadata__.request.");
    }
    file.tensors().forEach((name, content) -> parser.addFile(name, ArgumentValue.of(content)));
  }

  private void readPart(Body.Part part, MemorySegment bytes, FieldParser parser) {
    String name = part.name();
    boolean isArgument = name.startsWith(ARGUMENT) && parser.names().contains("args");
    if (isArgument || parser.isFile(name)) {
      String file = isArgument ? name.substring(ARGUMENT.length()) : name;
      parser.addFile(
          file,
          part.fileName() == null
              ? uploads.json(file, argumentAsJson(name, bytes))
              : uploads.read(file, part.fileName(), bytes));
    } else if (name.equals(REQUEST)) {
      readJson(uploads.limitedJson(bytes), name, parser::readAll);
    } else if (!parser.readText(name, bytes)) {
      if (!parser.names().contains(name)) {
        throw Problem.request(
            name,
            "Unknown part %s. %s Arguments go in parts named arg.NAME, and headers in header.NAME."
                .formatted(Problem.quote(name), Names.suggest(name, parser.names())));
      }
      readJson(asJson(name, uploads.limitedJson(bytes)), name, parser::read);
    }
  }

  private static void readJson(
      MemorySegment json, String what, BiConsumer<String, JsonInput> reader) {
    JsonInput.read(
        json,
        what,
        in -> {
          reader.accept(what, in);
          return in;
        });
  }

  /** A part may leave out the quotes of a name or an expression, and the brackets of a list. */
  public static MemorySegment asJson(String field, MemorySegment part) {
    String text = part.byteSize() > MAX_SHORT_FIELD_BYTES ? "[" : Texts.decode(part).strip();
    if (text.matches("(?s)[\\[{\"].*")) {
      return part;
    }
    return switch (field) {
      case "kernel", "encoding", "onTimeout", "while", "device", "where" -> json(text);
      case "global", "local", "offset", "outputs", "keep" -> json(items(text));
      case "repeat", ARGUMENT ->
          JSON_WORDS.contains(text) || items(text).size() > 1 ? part : json(text);
      default -> part;
    };
  }

  /** Bare text that can be no expression is most often a file's name. */
  private static MemorySegment argumentAsJson(String name, MemorySegment part) {
    MemorySegment json = asJson(ARGUMENT, part);
    String text = json.equals(part) ? "" : Texts.decode(part).strip();
    try {
      // A number can be too large for an expression.
      if (!text.matches("[-+.\\deE]*")) {
        Expression.parse(text);
      }
    } catch (ExpressionException e) {
      throw Problem.request(
          name,
          "The part %s is neither JSON nor an expression. %s With curl, a file is sent as -F %s."
              .formatted(Problem.quote(name), e.getMessage(), Problem.quote(name + "=@FILE")));
    }
    return json;
  }

  private static MemorySegment json(Object value) {
    return Texts.encode(JsonOutput.MAPPER.writeValueAsString(value));
  }

  /** Splits at the commas outside parentheses, so that {@code shape(x, 0)} stays whole. */
  private static List<String> items(String text) {
    var items = new ArrayList<String>();
    int depth = 0;
    int start = 0;
    for (int at = 0; at < text.length(); at++) {
      depth += text.charAt(at) == '(' ? 1 : text.charAt(at) == ')' ? -1 : 0;
      if (text.charAt(at) == ',' && depth <= 0) {
        items.add(text.substring(start, at).strip());
        start = at + 1;
      }
    }
    if (!text.isEmpty()) {
      items.add(text.substring(start).strip());
    }
    return items;
  }
}
