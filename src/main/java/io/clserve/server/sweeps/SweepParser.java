package io.clserve.server.sweeps;

import static java.util.Objects.requireNonNullElse;

import io.clserve.server.buffers.Buffers;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.Comparison;
import io.clserve.server.formats.JsonExcerpt;
import io.clserve.server.formats.JsonInput;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.plans.Step;
import io.clserve.server.requests.ExecutionParser;
import io.clserve.server.requests.FieldParser;
import io.clserve.server.requests.LabelParser;
import io.clserve.server.settings.Limits;
import io.clserve.shared.expressions.Expression;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Problem;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Collects the fields of a sweep, in whichever format they come. */
public final class SweepParser implements FieldParser {
  private static final List<String> NAMES =
      List.of("execution", "vary", "variants", "where", "search", "runs", "expect", "tolerance");

  /** Starts the name of a part or tensor that is an expected output. */
  static final String EXPECTED = "expect.";

  private static final int DEFAULT_RUNS = 10;
  private static final int MAX_RULES = 256;

  private final Limits limits;
  private final ExecutionParser execution;
  private final Map<String, ArgumentValue> expect = new LinkedHashMap<>();
  private final Map<String, ArgumentValue> expectedFiles = new LinkedHashMap<>();
  private final Map<String, Double> tolerance = new HashMap<>();
  private final Map<String, JsonExcerpt> excerpts = new HashMap<>();
  private @Nullable VariantSpace space;
  private List<Expression> where = List.of();
  private Search search = Search.ALL;
  private long runs;

  public SweepParser(Limits limits) {
    this.limits = limits;
    this.execution = new ExecutionParser(limits, true);
    this.runs = Math.min(DEFAULT_RUNS, limits.runs());
  }

  /** A form has the execution's parts beside the sweep's own. */
  @Override
  public List<String> names() {
    return Stream.concat(execution.names().stream(), NAMES.stream()).toList();
  }

  @Override
  public boolean readText(String part, MemorySegment text) {
    return execution.readText(part, text);
  }

  @Override
  public boolean isFile(String part) {
    return part.startsWith(EXPECTED);
  }

  @Override
  public void readAll(String what, JsonInput in) {
    in.members(
        what,
        field -> {
          if (ExecutionParser.NAMES.contains(field)) {
            throw Problem.request(
                field, "In a sweep, '%s' belongs inside 'execution'.".formatted(field));
          }
          if (!field.equals(LabelParser.NAME)) {
            Names.requireField(field, NAMES);
          }
          read(field, in);
        });
  }

  @Override
  public void read(String field, JsonInput in) {
    if (!NAMES.contains(field)) {
      readOfExecution(field, in);
      return;
    }
    if (in.isNull()) {
      return;
    }
    execution.arrived(field);
    switch (field) {
      case "execution" -> in.fields(field, execution.names(), name -> readOfExecution(name, in));
      case "where" ->
          where =
              in.list(() -> WhereRules.split(in.expression(field))).stream()
                  .flatMap(List::stream)
                  .toList();
      case "search" -> search = Search.read(in, limits);
      case "runs" -> runs = in.whole(field, 1);
      case "expect" -> in.members(field, name -> expect.put(name, in.value()));
      case "tolerance" ->
          in.fields(
              field, List.of("relative", "absolute"), name -> tolerance.put(name, bound(name, in)));
      default -> {
        if (space != null) {
          throw Problem.request(field, "Give 'vary' or 'variants', not both.");
        }
        var fields = new VariantParser(limits);
        readAndNote(
            field, in, () -> space = field.equals("vary") ? fields.crossed(in) : fields.listed(in));
      }
    }
  }

  private void readOfExecution(String field, JsonInput in) {
    readAndNote(field, in, () -> execution.read(field, in));
  }

  private void readAndNote(String field, JsonInput in, Runnable reader) {
    in.excerpt(reader).ifPresent(excerpt -> excerpts.put(field, excerpt));
  }

  private static double bound(String field, JsonInput in) {
    String text = in.word(field);
    if (!text.matches("\\d+(\\.\\d*)?([eE][-+]?\\d+)?")
        || Double.isInfinite(Double.parseDouble(text))) {
      throw Problem.request(
          field,
          "The tolerance '%s' must be a finite number, 0 or more, but is %s."
              .formatted(field, Problem.quote(text)));
    }
    return Double.parseDouble(text);
  }

  @Override
  public void addFile(String name, ArgumentValue value) {
    if (!name.startsWith(EXPECTED)) {
      execution.addFile(name, value);
    } else if (expectedFiles.put(name.substring(EXPECTED.length()), value) != null) {
      throw Problem.argument(name, "is given twice. Send it once.");
    }
  }

  public @Nullable String label() {
    return execution.label();
  }

  public SweepRequest toRequest() {
    ExecutionRequest base = execution.toRequest();
    if (base.check()) {
      throw Problem.request(
          "check", "A sweep times real devices. Check a variant as an execution of its own.");
    }
    if (runs > limits.runs()) {
      throw Problem.tooLarge("'runs'", limits.runs(), "runs", "runs").with("field", "runs");
    }
    expectedFiles.forEach(
        (name, file) -> expect.merge(name, file, (given, _) -> given.with(EXPECTED + name, file)));
    expect.replaceAll((name, value) -> value.asData(EXPECTED + name));
    expect.forEach(
        (name, value) -> {
          if (value.isNull()
              || (value.buffer() != null
                  && (!Buffers.isId(value.buffer())
                      || base.buffers().containsKey(value.buffer())))) {
            throw Problem.argument(EXPECTED + name, "needs data, or a resident buffer's id.");
          }
        });
    if (where.size() > MAX_RULES) {
      throw new Problem(
              Code.TOO_LARGE,
              "'where' has more than %d rules, counting those that 'and' joins."
                  .formatted(MAX_RULES))
          .with("field", "where");
    }
    VariantSpace variants = requireNonNullElse(space, VariantSpace.UNVARIED);
    requireOneMeaning(base, variants);
    if (base.pipeline()) {
      requireFitForPipeline(base, variants);
    }
    return new SweepRequest(
        base,
        variants,
        where,
        search,
        excerpts,
        (int) runs,
        expect,
        new Comparison.Tolerance(tolerance.get("relative"), tolerance.get("absolute")));
  }

  private static void requireOneMeaning(ExecutionRequest base, VariantSpace variants) {
    for (String name : variants.defines().keySet()) {
      if (base.let().containsKey(name)) {
        throw Problem.request(
            "let",
            "The name %s has two meanings: it is an entry of 'let', and a varied define. Rename one."
                .formatted(Problem.quote(name)));
      }
    }
  }

  private static void requireFitForPipeline(ExecutionRequest base, VariantSpace variants) {
    if (variants
        .values()
        .anyMatch(each -> !each.positional().isEmpty() || !each.sizes().isEmpty())) {
      throw Problem.request(
          "steps",
          "A variant of a pipeline can change only 'defines', 'device', and 'args' by name. Let the"
              + " steps' sizes name defines.");
    }
    var named = new TreeSet<String>();
    for (Step step : base.steps()) {
      if (step instanceof Step.Launch launch) {
        named.addAll(launch.named().keySet());
      }
    }
    for (String name : variants.values().flatMap(each -> each.named().keySet().stream()).toList()) {
      if (!named.contains(name)) {
        throw Problem.argument(
            name, "is varied, but no step has it in 'args' by name. " + Names.suggest(name, named));
      }
    }
  }
}
