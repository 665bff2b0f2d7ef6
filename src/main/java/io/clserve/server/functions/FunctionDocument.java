package io.clserve.server.functions;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.clserve.server.formats.JsonOutput;
import io.clserve.server.formats.JsonTree;
import io.clserve.server.formats.MemoryStream;
import io.clserve.server.formats.Texts;
import io.clserve.server.formats.Yaml;
import io.clserve.server.programs.ProgramSource;
import io.clserve.server.settings.Limits;
import io.clserve.shared.model.Problem;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.function.IOConsumer;
import tools.jackson.core.exc.JacksonIOException;
import tools.jackson.core.util.DefaultPrettyPrinter;
import tools.jackson.core.util.Separators;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectWriter;
import tools.jackson.databind.cfg.JsonNodeFeature;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/**
 * A function as it was written, with the files that it names: its sources and headers are in the
 * JSON, and its data beside it. Whether it makes sense is not known yet.
 *
 * @param data by the name of its argument
 */
public record FunctionDocument(ObjectNode json, Map<String, DataFile> data) {
  static final int FORMAT = 1;

  /** No OpenCL source looks like this. */
  private static final Pattern FILE_NAME = Pattern.compile("[^\\r\\n{};#]{1,255}\\.\\w{1,8}");

  private static final ObjectWriter FOR_PEOPLE =
      JsonOutput.MAPPER
          .writer()
          .with(
              new DefaultPrettyPrinter(
                      Separators.createDefaultInstance()
                          .withObjectNameValueSpacing(Separators.Spacing.AFTER))
                  .withArrayIndenter(DefaultPrettyPrinter.NopIndenter.instance()));

  /** A file of data. Its extension says how to read it. */
  record DataFile(String extension, MemorySegment bytes) {
    static final String SAFETENSORS = ".safetensors";

    static DataFile named(String name, MemorySegment bytes) {
      String extension = "." + name.substring(name.lastIndexOf('.') + 1).toLowerCase(Locale.ROOT);
      // All others are told by their content.
      return new DataFile(
          extension.matches("\\.(npy|png|jpe?g|bin|raw|json|safetensors)") ? extension : ".data",
          bytes);
    }
  }

  /** Reads JSON, or else YAML. */
  static ObjectNode parse(MemorySegment text, String field, boolean isYaml, Limits limits) {
    if (JsonTree.read(isYaml ? Yaml.toJson(text) : text, field, limits.sourceSize().toBytes())
        instanceof ObjectNode object) {
      return object;
    }
    throw Problem.request(
        field,
        "The %s must be an object, with the function's 'execution' and 'inputs'.".formatted(field));
  }

  /** Takes in the files that the JSON names. It is changed in place. */
  static FunctionDocument resolve(
      ObjectNode json, Function<String, MemorySegment> files, Limits limits) {
    Function<String, String> text = name -> text(name, files.apply(name), limits);
    for (ObjectNode program : programs(json)) {
      if (program.get("source") instanceof StringNode source
          && FILE_NAME.matcher(source.stringValue()).matches()) {
        program.put("source", text.apply(source.stringValue()));
      }
      if (program.get("headers") instanceof ArrayNode names) {
        ObjectNode headers = program.putObject("headers");
        names.forEach(
            name -> headers.put(fileName("headers", name), text.apply(name.stringValue())));
      }
    }
    var data = new LinkedHashMap<String, DataFile>();
    JsonNode named = json.remove("files");
    if (named != null && !named.isNull() && !named.isObject()) {
      throw Problem.request(
          "files", "'files' must be an object, with a file's name for each argument.");
    }
    if (named != null) {
      named.forEachEntry(
          (argument, name) ->
              data.put(
                  argument,
                  DataFile.named(fileName("files", name), files.apply(name.stringValue()))));
    }
    return new FunctionDocument(json, data);
  }

  static String text(String name, MemorySegment file, Limits limits) {
    if (file.byteSize() > limits.sourceSize().toBytes()) {
      throw Problem.tooLarge(
          Problem.quote(name), limits.sourceSize().toBytes(), "bytes", "source-size");
    }
    return Texts.decode(file);
  }

  private static String fileName(String field, JsonNode name) {
    if (!name.isString()) {
      throw Problem.request(field, "'%s' must hold the names of files.".formatted(field));
    }
    return name.stringValue();
  }

  /** The execution and its steps, each of which may give a program. */
  private static List<ObjectNode> programs(ObjectNode json) {
    var all = new ArrayList<ObjectNode>();
    addPrograms(json.path("execution"), all);
    return all;
  }

  private static void addPrograms(JsonNode node, List<ObjectNode> all) {
    if (node instanceof ObjectNode program) {
      all.add(program);
      addPrograms(program.path("steps"), all);
    } else {
      node.forEach(step -> addPrograms(step, all));
    }
  }

  /** The ids of the stored programs that it names. */
  public List<String> programIds() {
    return programs(json).stream()
        .map(program -> program.path("program"))
        .filter(JsonNode::isString)
        .map(JsonNode::stringValue)
        .distinct()
        .toList();
  }

  /** Puts each stored program in the place of its id, so that the function outlives it. */
  void copyPrograms(Function<String, ProgramSource> stored) {
    for (ObjectNode program : programs(json)) {
      // The execution's parser tells of one that has more than an id.
      if (program.path("program").isString()
          && Stream.of("source", "options", "headers").noneMatch(program::hasNonNull)) {
        ProgramSource source = stored.apply(program.remove("program").stringValue());
        program.put("source", source.source()).put("options", source.options());
        source.headers().forEach(program.putObject("headers")::put);
      }
    }
  }

  /** Each file once, though several tensors may lie in it. */
  private List<DataFile> files() {
    return data.values().stream().distinct().toList();
  }

  long dataBytes() {
    return files().stream().mapToLong(file -> file.bytes.byteSize()).sum();
  }

  /** Equal for the same content, however it is spaced, and in whichever order but that of 'let'. */
  String fingerprint() {
    ObjectNode content = json.deepCopy().remove(List.of("format", "version"));
    content.put("let", List.copyOf(json.path("execution").path("let").propertyNames()).toString());
    ObjectNode digests = content.putObject("files");
    var byFile = new HashMap<DataFile, String>();
    data.forEach(
        (argument, file) ->
            digests.put(
                argument,
                byFile.computeIfAbsent(file, _ -> digest(out -> write(file.bytes, out)))
                    + file.extension));
    return digest(
        out ->
            JsonOutput.MAPPER
                .writer()
                .with(JsonNodeFeature.WRITE_PROPERTIES_SORTED)
                .writeValue(out, content));
  }

  private static String digest(IOConsumer<OutputStream> writer) {
    try (var out =
        new DigestOutputStream(
            OutputStream.nullOutputStream(), MessageDigest.getInstance("SHA-256"))) {
      writer.accept(out);
      return HexFormat.of().formatHex(out.getMessageDigest().digest());
    } catch (IOException | NoSuchAlgorithmException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Writes it as a person would: the JSON, and beside it a file for each source and for data. */
  void writeTo(Path folder) throws IOException {
    ObjectNode stored =
        json.objectNode()
            .put("format", FORMAT)
            .setAll(json.deepCopy().remove(List.of("format", "version")));
    var sourceNames = new HashMap<String, String>();
    for (ObjectNode program : programs(stored)) {
      if (program.get("source") instanceof StringNode source) {
        program.put(
            "source",
            sourceNames.computeIfAbsent(
                source.stringValue(), _ -> numbered("source", sourceNames.size(), ".cl")));
      }
    }
    for (var source : sourceNames.entrySet()) {
      Files.write(folder.resolve(source.getValue()), source.getKey().getBytes(UTF_8));
    }
    List<DataFile> files = files();
    Function<DataFile, String> nameOf =
        file -> numbered("data", files.indexOf(file), file.extension);
    data.forEach(
        (argument, file) -> stored.withObjectProperty("files").put(argument, nameOf.apply(file)));
    for (DataFile file : files) {
      try (OutputStream out = Files.newOutputStream(folder.resolve(nameOf.apply(file)))) {
        write(file.bytes, out);
      }
    }
    try (OutputStream out = Files.newOutputStream(folder.resolve(FunctionFolder.PUBLISHED_FILE))) {
      FOR_PEOPLE.writeValue(out, stored);
      out.write('\n');
    } catch (JacksonIOException e) {
      throw e.getCause();
    }
  }

  private static String numbered(String stem, int index, String extension) {
    return stem + (index == 0 ? "" : "-" + (index + 1)) + extension;
  }

  private static void write(MemorySegment bytes, OutputStream out) throws IOException {
    new MemoryStream(bytes).transferTo(out);
  }
}
