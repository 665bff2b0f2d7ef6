package io.clserve.sweeps;

import static java.util.Objects.requireNonNullElse;

import io.clserve.buffers.Buffers;
import io.clserve.executions.ExecutionRequest;
import io.clserve.executions.RequestFields;
import io.clserve.formats.Comparison;
import io.clserve.formats.JsonInput;
import io.clserve.formats.Value;
import io.clserve.model.Names;
import io.clserve.model.Problem;
import io.clserve.settings.Limits;
import java.lang.foreign.MemorySegment;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Collects the fields of a sweep, in whichever format they come. */
public final class SweepFields {
  public static final List<String> NAMES =
      List.of("execution", "vary", "variants", "runs", "expect", "tolerance");

  /** Starts the name of a part or tensor that is an expected output. */
  public static final String EXPECTED = "expect.";

  private static final int DEFAULT_RUNS = 10;

  private final Limits limits;
  private final RequestFields execution;
  private final Map<String, Value> expect = new LinkedHashMap<>();
  private final Map<String, Value> expectedFiles = new LinkedHashMap<>();
  private final Map<String, Double> tolerance = new HashMap<>();
  private @Nullable List<Variant> variants;
  private long runs;

  public SweepFields(Limits limits) {
    this.limits = limits;
    this.execution = new RequestFields(limits, true);
    this.runs = Math.min(DEFAULT_RUNS, limits.runs());
  }

  public RequestFields execution() {
    return execution;
  }

  public void readAll(MemorySegment json, String what) {
    JsonInput.read(
        json,
        what,
        in -> {
          in.members(
              what,
              field -> {
                if (RequestFields.NAMES.contains(field)) {
                  throw Problem.request(
                      field, "In a sweep, '%s' belongs inside 'execution'.".formatted(field));
                }
                Names.requireField(field, NAMES);
                read(field, in);
              });
          return this;
        });
  }

  public void read(String field, JsonInput in) {
    if (in.isNull()) {
      return;
    }
    execution.arrived(field);
    switch (field) {
      case "execution" -> in.fields(field, RequestFields.NAMES, name -> execution.read(name, in));
      case "runs" -> runs = in.whole(field, 1);
      case "expect" -> in.members(field, name -> expect.put(name, in.value()));
      case "tolerance" ->
          in.fields(
              field, List.of("relative", "absolute"), name -> tolerance.put(name, bound(name, in)));
      default -> {
        if (variants != null) {
          throw Problem.request(field, "Give 'vary' or 'variants', not both.");
        }
        var fields = new VariantFields(limits);
        variants = field.equals("vary") ? fields.crossed(in) : fields.listed(in);
      }
    }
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

  /** Takes an argument or an expected output that came beside the JSON. */
  public void addFile(String name, Value value) {
    if (!name.startsWith(EXPECTED)) {
      execution.addFile(name, value);
    } else if (expectedFiles.put(name.substring(EXPECTED.length()), value) != null) {
      throw Problem.argument(name, "is given twice. Send it once.");
    }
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
    expect.forEach(
        (name, value) -> {
          if (value.isNull()
              || (value.buffer() != null
                  && (!Buffers.isId(value.buffer())
                      || base.buffers().containsKey(value.buffer())))) {
            throw Problem.argument(EXPECTED + name, "needs data, or a resident buffer's id.");
          }
        });
    List<Variant> all = requireNonNullElse(variants, List.of(Variant.NONE));
    if (base.pipeline()
        && all.stream()
            .anyMatch(variant -> variant.changesArguments() || !variant.sizes().isEmpty())) {
      throw Problem.request(
          "steps",
          "A variant of a pipeline can change only 'defines' and 'device'. Let the steps' sizes"
              + " name defines.");
    }
    return new SweepRequest(
        base,
        all,
        (int) runs,
        expect,
        new Comparison.Tolerance(tolerance.get("relative"), tolerance.get("absolute")));
  }
}
