package io.clserve.server.contexts;

import io.clserve.server.formats.JsonInput;
import io.clserve.server.programs.ProgramSource;
import io.clserve.server.settings.Limits;
import io.clserve.shared.model.Problem;
import io.clserve.shared.protocol.BatchCommand;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** What a context asks to have built, compiled or linked. */
final class ProgramRequest {
  private static final List<String> FIELDS = List.of("action", "id", "units", "options");
  private static final List<String> UNIT_FIELDS = List.of("source", "options", "headers");
  private static final int MAX_UNITS = 1024;

  /** OpenCL's three functions, each with its codes for a failure and for bad options. */
  enum Action {
    BUILD(-11, -43),
    COMPILE(-15, -66),
    LINK(-17, -67);

    final int failure;
    final int badOptions;

    Action(int failure, int badOptions) {
      this.failure = failure;
      this.badOptions = badOptions;
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** A source as it came. What is wrong in its text fails the build, not the request. */
  private static final class Unit {
    String source = "";
    String options = "";
    final Map<String, String> headers = new HashMap<>();
  }

  Action action = Action.BUILD;
  long id = BatchCommand.NONE;
  String linkOptions = "";

  private final Limits limits;
  private List<Unit> units = List.of();
  private long chars;

  private ProgramRequest(Limits limits) {
    this.limits = limits;
  }

  static ProgramRequest parse(MemorySegment body, Limits limits) {
    return JsonInput.read(body, "body", new ProgramRequest(limits)::read);
  }

  List<ProgramSource> sources() {
    return units.stream()
        .map(unit -> new ProgramSource(unit.source, unit.options, unit.headers))
        .toList();
  }

  private ProgramRequest read(JsonInput in) {
    in.fields(
        "body",
        FIELDS,
        name -> {
          switch (name) {
            case "action" -> action = in.choice(name, List.of(Action.values()));
            case "id" -> id = in.whole(name, 1);
            case "units" -> units = in.list(() -> unit(in));
            default -> linkOptions = text(in, name);
          }
        });
    int most = action == Action.LINK ? MAX_UNITS : 1;
    if (units.isEmpty() || units.size() > most) {
      throw Fields.wrong("units", "must have a unit, and to %s at most %d".formatted(action, most));
    }
    if (id == BatchCommand.NONE && action != Action.COMPILE) {
      throw Fields.wrong("id", "is missing");
    }
    return this;
  }

  private Unit unit(JsonInput in) {
    var unit = new Unit();
    in.fields(
        "units",
        UNIT_FIELDS,
        name -> {
          switch (name) {
            case "source" -> unit.source = text(in, name);
            case "options" -> unit.options = text(in, name);
            default -> in.members(name, header -> unit.headers.put(header, text(in, name)));
          }
        });
    if (unit.headers.size() > limits.headers()) {
      throw Problem.tooLarge("The number of headers", limits.headers(), "headers", "headers");
    }
    return unit;
  }

  private String text(JsonInput in, String field) {
    long limit = limits.sourceSize().toBytes();
    String text =
        in.text(
            field,
            limit - chars,
            () -> Problem.tooLarge("The text of the units", limit, "bytes", "source-size"));
    chars += text.length();
    return text;
  }
}
