package io.clserve.web;

import io.clserve.executions.ProgramFields;
import io.clserve.executions.RequestFields;
import io.clserve.formats.JsonInput;
import io.clserve.formats.JsonOutput;
import io.clserve.formats.Safetensors;
import io.clserve.formats.Texts;
import io.clserve.formats.Uploads;
import io.clserve.formats.Value;
import io.clserve.model.Names;
import io.clserve.model.Problem;
import io.clserve.settings.Limits;
import io.clserve.settings.Settings;
import io.clserve.sweeps.SweepFields;
import io.clserve.sweeps.SweepRequest;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/**
 * Reads the fields of an execution, a sweep or a program from a body, in whichever format it came.
 */
@Component
final class RequestForms {
  private static final String ARGUMENT = "arg.";
  private static final String HEADER = "header.";
  private static final int MAX_SHORT_FIELD_BYTES = 64 << 10;

  private final Limits limits;
  private final Uploads uploads;
  private final TextMemory heap;

  RequestForms(Settings settings, Uploads uploads, TextMemory heap) {
    this.heap = heap;
    this.limits = settings.limits();
    this.uploads = uploads;
  }

  RequestFields read(Body body, List<String> known) {
    return heap.read(body, () -> fields(body, known));
  }

  /** A body that is a source and nothing else. */
  ProgramFields readSource(Body body) {
    return heap.read(
        body,
        () -> {
          var fields = new ProgramFields(limits);
          if (body.bytes().byteSize() > 0) {
            fields.read("source", body.bytes());
          }
          return fields;
        });
  }

  /** A body that is one argument value in JSON. */
  Value readValue(Body body) {
    return heap.read(
        body, () -> JsonInput.read(uploads.limitedJson(body.bytes()), "body", JsonInput::value));
  }

  private RequestFields fields(Body body, List<String> known) {
    var fields = new RequestFields(limits);
    switch (body.kind()) {
      case SAFETENSORS ->
          readSafetensors(body, json -> fields.readAll(json, "request", known), fields::addFile);
      case FORM -> body.parts().forEach(part -> readPart(part, body.bytes(part), fields, known));
      default -> fields.readAll(body.bytes(), "body", known);
    }
    return fields;
  }

  /** A sweep's form has its own parts beside those of its execution. */
  SweepRequest readSweep(Body body) {
    return heap.read(body, () -> sweep(body));
  }

  private SweepRequest sweep(Body body) {
    var fields = new SweepFields(limits);
    switch (body.kind()) {
      case SAFETENSORS ->
          readSafetensors(body, json -> fields.readAll(json, "request"), fields::addFile);
      case FORM -> body.parts().forEach(part -> readSweepPart(part, body.bytes(part), fields));
      default -> fields.readAll(body.bytes(), "body");
    }
    return fields.toRequest();
  }

  private void readSweepPart(Body.Part part, MemorySegment bytes, SweepFields fields) {
    String name = part.name();
    if (name.startsWith(SweepFields.EXPECTED)) {
      fields.addFile(name, value(name, part, bytes));
    } else if (name.equals("request")) {
      fields.readAll(uploads.limitedJson(bytes), name);
    } else if (SweepFields.NAMES.contains(name)) {
      JsonInput.read(
          uploads.limitedJson(bytes),
          name,
          in -> {
            fields.read(name, in);
            return fields;
          });
    } else {
      readPart(
          part,
          bytes,
          fields.execution(),
          Stream.concat(RequestFields.NAMES.stream(), SweepFields.NAMES.stream()).toList());
    }
  }

  private Value value(String name, Body.Part part, MemorySegment bytes) {
    return part.fileName() == null
        ? uploads.json(name, bytes)
        : uploads.read(name, part.fileName(), bytes);
  }

  /** False for the parts that reading leaves as they are. */
  static boolean mayBeJson(Body.Part part) {
    String fileName = part.fileName();
    return fileName == null
        || !(part.name().startsWith(ARGUMENT) || part.name().startsWith(SweepFields.EXPECTED))
        || fileName.toLowerCase(Locale.ROOT).endsWith(".json");
  }

  private void readSafetensors(
      Body body, Consumer<MemorySegment> request, BiConsumer<String, Value> tensor) {
    Safetensors file = Safetensors.read(body.bytes(), limits.jsonSize().toBytes());
    if (file.request() == null) {
      throw Problem.request(
          "request",
          "The safetensors file needs the JSON request as a string in __metadata__.request.");
    }
    request.accept(Texts.encode(file.request()));
    file.tensors().forEach((name, content) -> tensor.accept(name, Value.of(content)));
  }

  private void readPart(
      Body.Part part, MemorySegment bytes, RequestFields fields, List<String> known) {
    String name = part.name();
    if (name.startsWith(ARGUMENT) && known.contains("args")) {
      String argument = name.substring(ARGUMENT.length());
      fields.addFile(argument, value(argument, part, bytes));
    } else if (name.startsWith(HEADER)) {
      fields.program().readHeader(name.substring(HEADER.length()), bytes);
    } else if (name.equals("request")) {
      fields.readAll(uploads.limitedJson(bytes), name, known);
    } else if (!known.contains(name)) {
      throw Problem.request(
          name,
          "Unknown part %s. %s Arguments go in parts named arg.NAME, and headers in header.NAME."
              .formatted(Problem.quote(name), Names.suggest(name, known)));
    } else if (List.of("source", "options", "program").contains(name)) {
      fields.arrived(name);
      fields.program().read(name, bytes);
    } else {
      JsonInput.read(
          asJson(name, uploads.limitedJson(bytes)),
          name,
          in -> {
            fields.read(name, in);
            return fields;
          });
    }
  }

  /** A part may leave out the quotes and brackets of a name, or of a list of names or sizes. */
  private static MemorySegment asJson(String field, MemorySegment part) {
    String text = part.byteSize() > MAX_SHORT_FIELD_BYTES ? "[" : Texts.decode(part).strip();
    if (text.matches("(?s)[\\[{\"].*")) {
      return part;
    }
    return switch (field) {
      case "kernel", "encoding", "while", "device" ->
          Texts.encode(JsonOutput.MAPPER.writeValueAsString(text));
      case "global", "local", "offset", "outputs", "keep" ->
          Texts.encode(
              JsonOutput.MAPPER.writeValueAsString(
                  text.isEmpty() ? List.of() : List.of(text.split("\\s*,\\s*", -1))));
      default -> part;
    };
  }
}
