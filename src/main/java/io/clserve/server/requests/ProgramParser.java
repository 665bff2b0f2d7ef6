package io.clserve.server.requests;

import io.clserve.server.devices.Selector;
import io.clserve.server.formats.JsonInput;
import io.clserve.server.formats.Texts;
import io.clserve.server.plans.ProgramChoice;
import io.clserve.server.programs.ProgramSource;
import io.clserve.server.settings.Limits;
import io.clserve.shared.model.Problem;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Collects the fields that give a program and its device, from JSON or from the parts of a form.
 */
public final class ProgramParser {
  public static final List<String> NAMES = List.of("source", "options", "headers", "device");

  private final Limits limits;
  private final Map<String, String> headers = new HashMap<>();
  private @Nullable String source;
  private @Nullable String id;
  private String options = "";
  private Selector device = Selector.ANY;
  private long chars;

  public ProgramParser(Limits limits) {
    this.limits = limits;
  }

  public void read(String field, JsonInput in) {
    switch (field) {
      case "source" -> source = text(field, in);
      case "options" -> options = text(field, in);
      case "headers" -> in.members(field, name -> addHeader(name, text(field, in)));
      case "program" -> id = in.name(field);
      default -> device = selector(in);
    }
  }

  /** Takes a field as the plain text of a form's part. */
  void read(String field, MemorySegment part) {
    switch (field) {
      case "source" -> source = text(part);
      case "options" -> options = text(part).strip();
      default -> id = text(part).strip();
    }
  }

  void readHeader(String name, MemorySegment part) {
    addHeader(name, text(part));
  }

  private void addHeader(String name, String text) {
    if (headers.put(name, text) != null) {
      throw Problem.request(
          "headers", "The header %s is given twice.".formatted(Problem.quote(name)));
    }
    if (headers.size() > limits.headers()) {
      throw Problem.tooLarge("The number of headers", limits.headers(), "headers", "headers");
    }
  }

  private String text(String field, JsonInput in) {
    return counted(in.text(field, limits.sourceSize().toBytes() - chars, this::tooLarge));
  }

  private String text(MemorySegment part) {
    if (part.byteSize() > limits.sourceSize().toBytes() - chars) {
      throw tooLarge();
    }
    return counted(Texts.decode(part));
  }

  private String counted(String text) {
    chars += text.length();
    return text;
  }

  private Problem tooLarge() {
    return Problem.tooLarge(
        "The source, with its headers,", limits.sourceSize().toBytes(), "bytes", "source-size");
  }

  public static Selector selector(JsonInput in) {
    if (!in.isObject()) {
      return Selector.of(in.name("device"));
    }
    var fields = new HashMap<String, List<String>>();
    in.fields("device", Selector.FIELDS, field -> fields.put(field, in.list(() -> in.word(field))));
    return Selector.of(fields);
  }

  public Selector device() {
    return device;
  }

  /** The program that the fields name, or null if they name none. */
  public @Nullable ProgramChoice choice() {
    if (source != null && id != null) {
      throw Problem.request("program", "Give 'source' or 'program', not both.");
    }
    if (source != null) {
      return new ProgramChoice.Inline(new ProgramSource(source, options, headers));
    }
    if (!options.isEmpty() || !headers.isEmpty()) {
      throw Problem.request(
          options.isEmpty() ? "headers" : "options",
          "'options' and 'headers' go with 'source'. A stored program has its own.");
    }
    return id == null ? null : new ProgramChoice.Stored(id);
  }
}
