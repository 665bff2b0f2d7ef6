package io.clserve.server.requests;

import static java.util.Objects.requireNonNull;

import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.JsonInput;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.plans.Step;
import io.clserve.server.settings.Limits;
import io.clserve.shared.expressions.Expression;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Problem;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads a pipeline's steps into a flat list, in which a loop is followed by its body. */
final class StepParser {
  private static final int MAX_LOOP_DEPTH = 16;
  private static final List<String> PROGRAM = List.of("program", "source", "options", "headers");

  /** The fields of a kind of step other than a launch. The first tells the kind. */
  private record Kind(List<String> required, List<String> optional) {
    Stream<String> fields() {
      return Stream.concat(required.stream(), optional.stream());
    }
  }

  private static final List<Kind> KINDS =
      List.of(
          new Kind(List.of("fill", "value"), List.of()),
          new Kind(List.of("copy", "to"), List.of()),
          new Kind(List.of("swap"), List.of()),
          new Kind(List.of("for", "to", "steps"), List.of("from", "by")),
          new Kind(List.of("while", "steps"), List.of("max")));
  private static final List<String> OF_LAUNCH =
      Stream.concat(LaunchParser.NAMES.stream(), PROGRAM.stream()).toList();
  private static final List<String> ALL =
      Stream.concat(OF_LAUNCH.stream(), KINDS.stream().flatMap(Kind::fields)).distinct().toList();

  private final Limits limits;
  private final boolean inSweep;
  private final JsonInput in;
  private int count;

  private StepParser(Limits limits, boolean inSweep, JsonInput in) {
    this.limits = limits;
    this.inSweep = inSweep;
    this.in = in;
  }

  static List<Step> read(JsonInput in, Limits limits, boolean inSweep) {
    return new StepParser(limits, inSweep, in).readList(List.of());
  }

  /**
   * @param path the position of the loop that holds the list, in each list that leads to it
   */
  private List<Step> readList(List<Integer> path) {
    if (path.size() > MAX_LOOP_DEPTH) {
      throw new Problem(
              Code.TOO_LARGE, "Loops nest deeper than the limit of " + MAX_LOOP_DEPTH + ".")
          .with("field", "steps");
    }
    var position = new AtomicInteger();
    List<List<Step>> steps =
        in.list(
            () ->
                readStep(
                    Stream.concat(path.stream(), Stream.of(position.getAndIncrement())).toList()));
    if (steps.isEmpty()) {
      throw Problem.request("steps", "'steps' needs at least one step.");
    }
    return steps.stream().flatMap(List::stream).toList();
  }

  /** One step, and its body if it is a loop. */
  private List<Step> readStep(List<Integer> path) {
    if (++count > limits.steps()) {
      throw Problem.tooLarge("The pipeline", limits.steps(), "steps", "steps");
    }
    try {
      var fields = new Fields(path);
      in.fields("steps", ALL, fields::read);
      return Stream.concat(Stream.of(fields.toStep()), fields.body.stream()).toList();
    } catch (Problem problem) {
      throw problem.inStep(path, Map.of());
    }
  }

  /** The fields of one step, which may come in any order. */
  private final class Fields {
    private final List<Integer> path;
    private final List<String> given = new ArrayList<>();
    private final LaunchParser launch = new LaunchParser(inSweep);
    private final ProgramParser program = new ProgramParser(limits);
    private final Map<String, Expression> bounds = new HashMap<>();
    private final Map<String, Step.Range> ranges = new HashMap<>();
    private List<String> names = List.of();
    private List<Step> body = List.of();
    private ArgumentValue value = ArgumentValue.NULL;

    Fields(List<Integer> path) {
      this.path = path;
    }

    void read(String field) {
      given.add(field);
      switch (field) {
        // A text in 'to' is a buffer's name or a bound, which shows once the kind is known.
        case "fill", "copy", "to" -> ranges.put(field, range(field));
        case "value" -> value = in.value();
        case "swap" -> names = in.list(() -> in.name(field));
        case "for", "while" -> names = List.of(in.name(field));
        case "from", "by" -> bounds.put(field, in.expression(field));
        case "max" -> bounds.put(field, in.size(field));
        case "steps" -> body = readList(path);
        case "program", "source", "options", "headers" -> program.read(field, in);
        default -> launch.read(field, in);
      }
    }

    private Step.Range range(String field) {
      if (!in.isObject()) {
        return new Step.Range(field.equals("to") ? in.word(field) : in.name(field), null, null);
      }
      var buffer = new ArrayList<String>();
      var sizes = new HashMap<String, Expression>();
      in.fields(
          field,
          List.of("buffer", "offset", "length"),
          name -> {
            if (name.equals("buffer")) {
              buffer.add(in.name(name));
            } else {
              sizes.put(name, in.size(name));
            }
          });
      if (buffer.isEmpty()) {
        throw Problem.request(field, "The view in '%s' needs a 'buffer'.".formatted(field));
      }
      return new Step.Range(buffer.getFirst(), sizes.get("offset"), sizes.get("length"));
    }

    Step toStep() {
      Kind kind = kind();
      if (kind == null) {
        return launch.toStep(program.choice());
      }
      return switch (kind.required.getFirst()) {
        case "fill" -> new Step.Fill(requireNonNull(ranges.get("fill")), value);
        case "copy" ->
            new Step.Copy(requireNonNull(ranges.get("copy")), requireNonNull(ranges.get("to")));
        case "swap" -> swap();
        case "for" -> forLoop();
        default ->
            new Step.While(
                names.getFirst(),
                bounds.getOrDefault("max", ExecutionRequest.UNBOUNDED),
                body.size());
      };
    }

    /** Null for a launch. */
    private @Nullable Kind kind() {
      if (OF_LAUNCH.containsAll(given)) {
        return null;
      }
      Kind kind =
          Stream.concat(
                  KINDS.stream().filter(each -> given.contains(each.required.getFirst())),
                  KINDS.stream().filter(each -> each.fields().anyMatch(given::contains)))
              .findFirst()
              .orElseThrow();
      if (!given.containsAll(kind.required) || !kind.fields().toList().containsAll(given)) {
        throw Problem.request(
            kind.required.getFirst(),
            "A '%s' step has the fields %s%s, but this step has %s."
                .formatted(
                    kind.required.getFirst(),
                    Names.list(kind.required),
                    kind.optional.isEmpty()
                        ? ""
                        : " (and may have " + Names.list(kind.optional) + ")",
                    Names.list(given)));
      }
      return kind;
    }

    private Step swap() {
      if (names.size() != 2 || names.getFirst().equals(names.getLast())) {
        throw Problem.request(
            "swap", "'swap' needs the names of two different buffers, as in [\"a\", \"b\"].");
      }
      return new Step.Swap(names.getFirst(), names.getLast());
    }

    private Step forLoop() {
      Step.Range to = requireNonNull(ranges.get("to"));
      if (to.offset() != null || to.length() != null) {
        throw Problem.request(
            "to", "A loop's 'to' must be a number or an expression, but is a view.");
      }
      return new Step.For(
          ExecutionParser.requireName("for", names.getFirst()),
          bounds.getOrDefault("from", Expression.of(0)),
          JsonInput.parseExpression("to", to.buffer()),
          bounds.getOrDefault("by", Expression.of(1)),
          body.size());
    }
  }
}
