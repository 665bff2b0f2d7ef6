package io.clserve.server.functions;

import io.clserve.server.devices.Selector;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.Encoding;
import io.clserve.server.formats.JsonInput;
import io.clserve.server.requests.ExecutionParser;
import io.clserve.server.requests.FieldParser;
import io.clserve.server.requests.LabelParser;
import io.clserve.server.requests.ProgramParser;
import io.clserve.server.settings.Limits;
import io.clserve.shared.model.Problem;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Collects the fields of a call, in whichever format they come. */
public final class CallParser implements FieldParser {
  private static final List<String> NAMES =
      List.of(
          "args",
          LabelParser.NAME,
          "outputs",
          "keep",
          "encoding",
          "device",
          "timeoutMs",
          "onTimeout",
          "timing");

  private final Limits limits;
  private final Set<String> seen = new HashSet<>();
  private final Map<String, ArgumentValue> args = new LinkedHashMap<>();
  private final Map<String, ArgumentValue> files = new LinkedHashMap<>();
  private final LabelParser label = new LabelParser();
  private @Nullable List<String> outputs;
  private List<String> keep = List.of();
  private @Nullable Encoding encoding;
  private @Nullable Selector device;
  private @Nullable Duration timeout;
  private @Nullable Boolean stopsOnTimeout;
  private @Nullable Boolean timed;

  public CallParser(Limits limits) {
    this.limits = limits;
  }

  @Override
  public List<String> names() {
    return NAMES;
  }

  @Override
  public boolean needsFields() {
    return false;
  }

  private void arrived(String field) {
    if (!seen.add(field)) {
      throw Problem.request(field, "The field '%s' is given twice.".formatted(field));
    }
  }

  @Override
  public boolean readText(String part, MemorySegment text) {
    if (!part.equals(LabelParser.NAME)) {
      return false;
    }
    arrived(part);
    label.read(text);
    return true;
  }

  @Override
  public void read(String field, JsonInput in) {
    arrived(field);
    switch (field) {
      case LabelParser.NAME -> label.read(in);
      case "args" -> in.members(field, name -> args.put(name, in.value()));
      case "outputs" -> outputs = in.list(() -> in.name(field));
      case "keep" -> keep = in.list(() -> in.name(field));
      case "encoding" -> encoding = in.choice(field, List.of(Encoding.values()));
      case "timeoutMs" -> timeout = ExecutionParser.timeout(in, limits);
      case "onTimeout" -> stopsOnTimeout = ExecutionParser.stopsOnTimeout(in);
      case "timing" -> timed = in.flag(field);
      default -> device = ProgramParser.selector(in);
    }
  }

  @Override
  public void addFile(String name, ArgumentValue value) {
    if (files.put(name, value) != null) {
      throw Problem.argument(name, "is given twice. Send it once.");
    }
  }

  public @Nullable String label() {
    return label.label();
  }

  public FunctionCall toCall() {
    files.forEach((name, file) -> args.merge(name, file, (given, _) -> given.with(name, file)));
    return new FunctionCall(args, outputs, keep, encoding, device, timeout, stopsOnTimeout, timed);
  }
}
