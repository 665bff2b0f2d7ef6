package io.clserve.server.requests;

import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.Encoding;
import io.clserve.server.formats.JsonInput;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.plans.ProgramChoice;
import io.clserve.server.plans.Step;
import io.clserve.server.settings.Limits;
import io.clserve.shared.expressions.Expression;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Collects the fields of an execution request, in whichever format they come. */
public final class ExecutionParser implements FieldParser {
  public static final List<String> NAMES =
      List.of(
          "source",
          "program",
          "options",
          "headers",
          "kernel",
          "args",
          "global",
          "local",
          "offset",
          "outputs",
          "encoding",
          "device",
          "timeoutMs",
          "onTimeout",
          "timing",
          "let",
          "buffers",
          "steps",
          "repeat",
          "while",
          "keep",
          "check");

  /** A function's definition has the others, but no label. */
  private static final List<String> WITH_LABEL =
      Stream.concat(NAMES.stream(), Stream.of(LabelParser.NAME)).toList();

  private static final String HEADER = "header.";
  private static final int MAX_LET_ENTRIES = 1024;

  private final Limits limits;
  private final ProgramParser program;
  private final LaunchParser launch;
  private final LabelParser label = new LabelParser();
  private final boolean inSweep;
  private final Set<String> seen = new HashSet<>();
  private final Map<String, ArgumentValue> buffers = new LinkedHashMap<>();
  private final Map<String, ArgumentValue> files = new LinkedHashMap<>();
  private final Map<String, Expression> let = new LinkedHashMap<>();
  private @Nullable List<Step> steps;
  private @Nullable Expression repeat;
  private @Nullable String condition;
  private @Nullable List<String> outputs;
  private List<String> keep = List.of();
  private Encoding encoding = Encoding.NESTED;
  private Duration timeout;
  private boolean stopsOnTimeout;
  private boolean timed = true;
  private boolean check;

  private List<String> names = WITH_LABEL;

  public ExecutionParser(Limits limits) {
    this(limits, false);
  }

  /** In a sweep, the variants may give the sizes. */
  public ExecutionParser(Limits limits, boolean inSweep) {
    this.inSweep = inSweep;
    this.launch = new LaunchParser(inSweep);
    this.limits = limits;
    this.program = new ProgramParser(limits);
    this.timeout = limits.defaultTimeout();
  }

  /** One that takes only the fields of a program. */
  public static ExecutionParser ofProgram(Limits limits) {
    var parser = new ExecutionParser(limits);
    parser.names = ProgramParser.NAMES;
    return parser;
  }

  public ProgramParser program() {
    return program;
  }

  public @Nullable String label() {
    return label.label();
  }

  /** Notes that a field has come, since a form can repeat one. */
  public void arrived(String field) {
    if (!seen.add(field)) {
      throw Problem.request(field, "The field '%s' is given twice.".formatted(field));
    }
  }

  @Override
  public List<String> names() {
    return names;
  }

  @Override
  public boolean readText(String part, MemorySegment text) {
    if (part.startsWith(HEADER)) {
      program.readHeader(part.substring(HEADER.length()), text);
      return true;
    }
    if (part.equals(LabelParser.NAME) && names.contains(part)) {
      arrived(part);
      label.read(text);
      return true;
    }
    boolean isText = names.contains(part) && List.of("source", "options", "program").contains(part);
    if (isText) {
      arrived(part);
      program.read(part, text);
    }
    return isText;
  }

  @Override
  public void read(String field, JsonInput in) {
    arrived(field);
    switch (field) {
      case "source", "program", "options", "headers", "device" -> program.read(field, in);
      case "outputs" -> outputs = in.list(() -> in.name(field));
      case "keep" -> keep = in.list(() -> in.name(field));
      case "encoding" -> encoding = in.choice(field, List.of(Encoding.values()));
      case "timeoutMs" -> timeout = timeout(in, limits);
      case "onTimeout" -> stopsOnTimeout = stopsOnTimeout(in);
      case "buffers" -> in.members(field, name -> buffers.put(name, in.value()));
      case "let" -> in.members(field, name -> define(name, in));
      case "steps" -> steps = StepParser.read(in, limits, inSweep);
      case "repeat" -> repeat = in.size(field);
      case "while" -> condition = in.name(field);
      case LabelParser.NAME -> label.read(in);
      case "timing" -> timed = in.flag(field);
      case "check" -> check = in.flag(field);
      default -> launch.read(field, in);
    }
  }

  @Override
  public void addFile(String name, ArgumentValue value) {
    if (files.put(name, value) != null) {
      throw Problem.argument(name, "is given twice. Send it once.");
    }
  }

  public static Duration timeout(JsonInput in, Limits limits) {
    long millis = in.whole("timeoutMs", 1);
    if (millis > limits.maxTimeout().toMillis()) {
      throw Problem.tooLarge("'timeoutMs'", limits.maxTimeout().toMillis(), "ms", "max-timeout")
          .with("field", "timeoutMs");
    }
    return Duration.ofMillis(millis);
  }

  public static boolean stopsOnTimeout(JsonInput in) {
    return in.choice("onTimeout", List.of("fail", "stop")).equals("stop");
  }

  private void define(String name, JsonInput in) {
    if (let.size() == MAX_LET_ENTRIES) {
      throw new Problem(
              Code.TOO_LARGE, "'let' is over the limit of " + MAX_LET_ENTRIES + " entries.")
          .with("field", "let");
    }
    let.put(requireName("let", name), in.expression("let." + name));
  }

  static String requireName(String field, String name) {
    if (!Expression.isName(name) || name.matches("NaN|Infinity")) {
      throw Problem.request(
          field,
          "'%s' has %s, which no expression can use. A name has letters, digits and '_', starts with no digit, and is not 'and', 'or', 'not', 'True', 'False', 'NaN' or 'Infinity'."
              .formatted(field, Problem.quote(name)));
    }
    return name;
  }

  public ExecutionRequest toRequest() {
    ProgramChoice choice = program.choice();
    String stray = launch.firstField();
    if (steps != null && stray != null) {
      throw Problem.request(stray, "With 'steps', '%s' belongs inside a step.".formatted(stray));
    }

    if (choice == null
        && (steps == null
            || steps.stream()
                .anyMatch(step -> step instanceof Step.Launch own && own.program() == null))) {
      throw Problem.request(
          "source", "Give the kernel as 'source', or a stored program's id as 'program'.");
    }
    if (repeat != null) {
      repeat.literal().ifPresent(ExecutionRequest::requireRounds);
    }
    if ((check || inSweep) && !keep.isEmpty()) {
      throw Problem.request(
          "keep",
          "A %s leaves nothing on a device. Leave 'keep' out."
              .formatted(inSweep ? "sweep" : "check"));
    }
    Expression rounds =
        repeat != null
            ? repeat
            : condition != null ? ExecutionRequest.UNBOUNDED : ExecutionRequest.ONCE;
    return new ExecutionRequest(
        choice,
        steps != null ? steps : List.of(launch.toStep(null)),
        steps != null,
        buffers,
        files,
        Map.of(),
        let,
        rounds,
        condition,
        outputs,
        keep,
        encoding,
        program.device(),
        timeout,
        stopsOnTimeout,
        timed,
        check);
  }
}
