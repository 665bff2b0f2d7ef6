package io.clserve.executions;

import io.clserve.formats.Encoding;
import io.clserve.formats.JsonInput;
import io.clserve.formats.Value;
import io.clserve.model.Code;
import io.clserve.model.Problem;
import io.clserve.settings.Limits;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Collects the fields of an execution request, in whichever format they come. */
public final class RequestFields {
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
          "buffers",
          "steps",
          "repeat",
          "while",
          "keep",
          "check");
  private static final long MAX_ROUNDS = 1_000_000_000_000L;

  private final Limits limits;
  private final ProgramFields program;
  private final StepFields launch;
  private final boolean inSweep;
  private final Set<String> seen = new HashSet<>();
  private final Map<String, Value> buffers = new LinkedHashMap<>();
  private final Map<String, Value> files = new LinkedHashMap<>();
  private @Nullable List<Step> steps;
  private @Nullable Long repeat;
  private @Nullable String condition;
  private @Nullable List<String> outputs;
  private List<String> keep = List.of();
  private Encoding encoding = Encoding.NESTED;
  private Duration timeout;
  private boolean check;
  private int stepCount;

  public RequestFields(Limits limits) {
    this(limits, false);
  }

  /** In a sweep, sizes may name defines. */
  public RequestFields(Limits limits, boolean inSweep) {
    this.inSweep = inSweep;
    this.launch = new StepFields(inSweep);
    this.limits = limits;
    this.program = new ProgramFields(limits);
    this.timeout = limits.defaultTimeout();
  }

  public ProgramFields program() {
    return program;
  }

  /** Notes that a field has come, since a form can repeat one. */
  public void arrived(String field) {
    if (!seen.add(field)) {
      throw Problem.request(field, "The field '%s' is given twice.".formatted(field));
    }
  }

  /** Reads a JSON object of some of these fields. */
  public void readAll(MemorySegment json, String what, List<String> known) {
    JsonInput.read(
        json,
        what,
        in -> {
          in.fields(what, known, field -> read(field, in));
          return this;
        });
  }

  public void read(String field, JsonInput in) {
    arrived(field);
    switch (field) {
      case "source", "program", "options", "headers", "device" -> program.read(field, in);
      case "outputs" -> outputs = in.list(() -> in.name(field));
      case "keep" -> keep = in.list(() -> in.name(field));
      case "encoding" -> encoding = in.choice(field, List.of(Encoding.values()));
      case "timeoutMs" -> timeout = timeout(in.whole(field, 1));
      case "buffers" -> in.members(field, name -> buffers.put(name, in.value()));
      case "steps" -> steps = in.list(() -> step(in));
      case "repeat" -> repeat = in.whole(field, 0);
      case "while" -> condition = in.name(field);
      case "check" -> check = in.flag(field);
      default -> launch.read(field, in);
    }
  }

  public void addFile(String name, Value value) {
    if (files.put(name, value) != null) {
      throw Problem.argument(name, "is given twice. Send it once.");
    }
  }

  private Duration timeout(long millis) {
    if (millis > limits.maxTimeout().toMillis()) {
      throw Problem.tooLarge("'timeoutMs'", limits.maxTimeout().toMillis(), "ms", "max-timeout")
          .with("field", "timeoutMs");
    }
    return Duration.ofMillis(millis);
  }

  private Step step(JsonInput in) {
    if (stepCount == limits.steps()) {
      throw Problem.tooLarge("The pipeline", limits.steps(), "steps", "steps");
    }
    try {
      return StepFields.readStep(in, limits, inSweep);
    } catch (Problem problem) {
      throw problem.inStep(stepCount);
    } finally {
      stepCount++;
    }
  }

  public ExecutionRequest toRequest() {
    ProgramChoice choice = program.choice();
    String stray = launch.firstLaunchField();
    if (steps != null && stray != null) {
      throw Problem.request(stray, "With 'steps', '%s' belongs inside a step.".formatted(stray));
    }
    if (steps != null && steps.isEmpty()) {
      throw Problem.request("steps", "'steps' needs at least one step.");
    }
    if (choice == null
        && (steps == null
            || steps.stream()
                .anyMatch(step -> step instanceof Step.Launch own && own.program() == null))) {
      throw Problem.request(
          "source", "Give the kernel as 'source', or a stored program's id as 'program'.");
    }
    if (repeat != null && repeat > MAX_ROUNDS) {
      throw new Problem(Code.TOO_LARGE, "'repeat' is over the limit of " + MAX_ROUNDS + ".")
          .with("field", "repeat");
    }
    if ((check || inSweep) && !keep.isEmpty()) {
      throw Problem.request(
          "keep",
          "A %s leaves nothing on a device. Leave 'keep' out."
              .formatted(inSweep ? "sweep" : "check"));
    }
    long rounds = repeat != null ? repeat : condition != null ? MAX_ROUNDS : 1;
    return new ExecutionRequest(
        choice,
        steps != null ? steps : List.of(launch.launch(null)),
        steps != null,
        buffers,
        files,
        rounds,
        condition,
        outputs,
        keep,
        encoding,
        program.device(),
        timeout,
        check);
  }
}
