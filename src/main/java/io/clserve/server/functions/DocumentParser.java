package io.clserve.server.functions;

import io.clserve.server.formats.JsonOutput;
import io.clserve.server.formats.JsonTree;
import io.clserve.server.formats.Safetensors;
import io.clserve.server.formats.Texts;
import io.clserve.server.requests.Body;
import io.clserve.server.requests.ExecutionParser;
import io.clserve.server.requests.RequestParser;
import io.clserve.server.settings.Limits;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Problem;
import java.lang.foreign.MemorySegment;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/** Reads the body of a {@code PUT}, in whichever format it came. */
public final class DocumentParser {
  private static final String REQUEST = "request";
  private static final String ARGUMENT = "arg.";
  private static final String HEADER = "header.";
  private static final String FILE = "file.";
  private static final List<String> TEXTS = List.of("description", "source", "options", "program");
  private static final Pattern JSON_OPENING =
      Pattern.compile("(?s)\\s*([\\[{\"].*|-?[\\d.]+([eE][-+]?\\d+)?|true|false|null)\\s*");

  private final Body body;
  private final Limits limits;
  private final Map<String, Body.Part> parts = new LinkedHashMap<>();

  public DocumentParser(Body body, Limits limits) {
    this.body = body;
    this.limits = limits;
  }

  public FunctionDocument parse() {
    return switch (body.kind()) {
      case FORM -> form();
      case SAFETENSORS -> safetensors();
      default -> resolve(FunctionDocument.parse(body.bytes(), "body", false, limits));
    };
  }

  private FunctionDocument safetensors() {
    Safetensors file = Safetensors.read(body.bytes(), limits.jsonSize().toBytes());
    if (file.request() == null) {
      throw Problem.request(
          REQUEST,
          "The safetensors file needs the function's JSON as a string in __metadata__.request.");
    }
    FunctionDocument document =
        resolve(FunctionDocument.parse(Texts.encode(file.request()), REQUEST, false, limits));
    var whole = new FunctionDocument.DataFile(FunctionDocument.DataFile.SAFETENSORS, body.bytes());
    file.tensors().keySet().forEach(name -> document.data().put(name, whole));
    return document;
  }

  /**
   * A part replaces the same field of 'request', and one of the execution's that of 'execution'.
   */
  private FunctionDocument form() {
    for (Body.Part part : body.parts()) {
      if (parts.put(part.name(), part) != null) {
        throw Problem.request(
            part.name(), "The part %s is given twice.".formatted(Problem.quote(part.name())));
      }
    }
    Body.Part request = parts.remove(REQUEST);
    ObjectNode json =
        request == null
            ? JsonOutput.MAPPER.createObjectNode()
            : FunctionDocument.parse(
                limited(request),
                REQUEST,
                String.valueOf(request.fileName()).matches(".*\\.ya?ml") || !isJson(request),
                limits);
    for (String name : DefinitionParser.NAMES) {
      Body.Part part = parts.remove(name);
      if (part != null) {
        json.set(name, field(part));
      }
    }
    var data = new LinkedHashMap<String, FunctionDocument.DataFile>();
    for (Body.Part part : parts.values()) {
      String name = part.name();
      if (name.startsWith(ARGUMENT)) {
        addArgument(name.substring(ARGUMENT.length()), part, json, data);
      } else if (ExecutionParser.NAMES.contains(name)) {
        object(json, "execution").set(name, field(part));
      } else if (!name.startsWith(HEADER) && !name.startsWith(FILE)) {
        throw Problem.request(
            name,
            "Unknown part %s. %s Data goes in parts named arg.NAME, and headers in header.NAME."
                .formatted(
                    Problem.quote(name),
                    Names.suggest(
                        name,
                        Stream.concat(
                                DefinitionParser.NAMES.stream(), ExecutionParser.NAMES.stream())
                            .toList())));
      }
    }
    FunctionDocument document = resolve(json);
    document.data().putAll(data);
    parts.forEach(
        (name, part) -> {
          if (name.startsWith(HEADER)) {
            object(object(json, "execution"), "headers")
                .put(
                    name.substring(HEADER.length()),
                    FunctionDocument.text(name, body.bytes(part), limits));
          }
        });
    return document;
  }

  private void addArgument(
      String name, Body.Part part, ObjectNode json, Map<String, FunctionDocument.DataFile> data) {
    if (json.get("files") instanceof ObjectNode named) {
      named.remove(name);
    }
    if (part.fileName() != null) {
      data.put(name, FunctionDocument.DataFile.named(part.fileName(), body.bytes(part)));
      return;
    }
    ObjectNode execution = object(json, "execution");
    boolean isBuffer =
        execution.has("steps") || parts.containsKey("steps") || execution.path("buffers").has(name);
    object(execution, isBuffer ? "buffers" : "args").set(name, jsonOrText(part));
  }

  private JsonNode field(Body.Part part) {
    String name = part.name();
    if (TEXTS.contains(name)) {
      String text = FunctionDocument.text(name, body.bytes(part), limits);
      return StringNode.valueOf(name.equals("source") ? text : text.strip());
    }
    JsonNode value = jsonOrText(part);
    return value.isString()
            && List.of("share", "outputs", "global", "local", "offset").contains(name)
        ? JsonTree.read(
            RequestParser.asJson(name.equals("share") ? "outputs" : name, body.bytes(part)),
            name,
            limits.sourceSize().toBytes())
        : value;
  }

  /** A name or an expression may leave out its quotes. */
  private JsonNode jsonOrText(Body.Part part) {
    return isJson(part)
        ? JsonTree.read(limited(part), part.name(), limits.sourceSize().toBytes())
        : StringNode.valueOf(FunctionDocument.text(part.name(), body.bytes(part), limits).strip());
  }

  private boolean isJson(Body.Part part) {
    return JSON_OPENING
        .matcher(Texts.decode(body.bytes(part).asSlice(0, Math.min(part.size(), 256))))
        .matches();
  }

  private MemorySegment limited(Body.Part part) {
    if (part.size() > limits.jsonSize().toBytes()) {
      throw Problem.tooLarge("The JSON", limits.jsonSize().toBytes(), "bytes", "json-size");
    }
    return body.bytes(part);
  }

  private static ObjectNode object(ObjectNode parent, String field) {
    if (parent.hasNonNull(field) && !parent.get(field).isObject()) {
      throw Problem.request(
          field, "'%s' must be an object, for the form's other parts to go into.".formatted(field));
    }
    return parent.withObjectProperty(field);
  }

  /** The files that a request names are its own parts, and never the server's. */
  private FunctionDocument resolve(ObjectNode json) {
    return FunctionDocument.resolve(
        json,
        name -> {
          Body.Part part = parts.getOrDefault(FILE + name, parts.get(HEADER + name));
          if (part == null) {
            throw Problem.request(
                    "files",
                    "The request names the file %s, but does not bring it. Send a form with that file as the part 'source', or as %s."
                        .formatted(Problem.quote(name), Problem.quote(FILE + name)))
                .with("file", name);
          }
          return body.bytes(part);
        },
        limits);
  }
}
