package io.clserve.server.sweeps;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonRawValue;
import com.fasterxml.jackson.annotation.JsonValue;
import io.clserve.server.devices.Selector;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.Content;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.plans.ProgramChoice;
import io.clserve.server.plans.Step;
import io.clserve.server.programs.ProgramSource;
import io.clserve.shared.expressions.Expression;
import io.clserve.shared.model.Shape;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What one variant changes in the execution.
 *
 * @param defines each a string, a number, a boolean or {@link #UNDEFINED}
 * @param sizes by their field
 * @param positional if not empty, replaces all arguments
 */
public record Variant(
    Map<String, Object> defines,
    Map<String, List<Expression>> sizes,
    Map<String, ArgumentValue> named,
    List<ArgumentValue> positional,
    @Nullable Selector device) {
  static final Variant NONE = new Variant(Map.of(), Map.of(), Map.of(), List.of(), null);

  static final Object UNDEFINED = new Literal("null");
  private static final int MAX_SHOWN_NUMBERS = 128;

  boolean changesArguments() {
    return !named.isEmpty() || !positional.isEmpty();
  }

  /** Equal for two values of an axis that give the same execution, such as 16 and "16". */
  Object identity() {
    List<Object> macros =
        defines.values().stream()
            .map(value -> value.equals(UNDEFINED) ? value : macro(value))
            .toList();
    return Arrays.asList(
        macros,
        sizes.values().stream().flatMap(List::stream).map(Expression::text).toList(),
        named.values().stream().map(Variant::describe).toList(),
        device);
  }

  /** The changes of both, which lie on different axes. */
  Variant and(Variant other) {
    return new Variant(
        merged(defines, other.defines),
        merged(sizes, other.sizes),
        merged(named, other.named),
        List.of(),
        other.device == null ? device : other.device);
  }

  private static <T> Map<String, T> merged(Map<String, T> under, Map<String, T> over) {
    var merged = new LinkedHashMap<>(under);
    merged.putAll(over);
    return merged;
  }

  /** A define's value as the compiler gets it. One that is undefined reads as in {@code #if}. */
  static String macro(Object value) {
    if (value instanceof Boolean flag) {
      return flag ? "1" : "0";
    }
    return value.equals(UNDEFINED) ? "0" : value.toString();
  }

  String argumentText(String name) {
    ArgumentValue value = named.get(name);
    return value == null ? "" : describe(value).toString();
  }

  /** The programs of an execution that {@link #over} gave. */
  static List<ProgramSource> programs(ExecutionRequest execution) {
    return programs(execution.program(), execution.steps());
  }

  private static List<ProgramSource> programs(@Nullable ProgramChoice shared, List<Step> steps) {
    return Stream.concat(
            Stream.ofNullable(shared),
            steps.stream()
                .map(step -> step instanceof Step.Launch launch ? launch.program() : null))
        .flatMap(
            choice ->
                choice instanceof ProgramChoice.Inline(ProgramSource source)
                    ? Stream.of(source)
                    : Stream.empty())
        .distinct()
        .toList();
  }

  /** The execution with these changes. In a pipeline, an argument changes where a step names it. */
  ExecutionRequest over(
      ExecutionRequest base, Map<String, ProgramSource> stored, Expression repeat) {
    ProgramSource shared = base.program() == null ? null : defined(base.program(), stored);

    var steps = new ArrayList<Step>();
    for (Step step : base.steps()) {
      steps.add(step instanceof Step.Launch launch ? over(launch, base.pipeline(), stored) : step);
    }
    var files = new LinkedHashMap<>(base.files());
    files
        .keySet()
        .removeIf(
            name ->
                !base.pipeline()
                    && !base.buffers().containsKey(name)
                    && (named.containsKey(name) || !positional.isEmpty()));
    ProgramChoice program = shared == null ? null : new ProgramChoice.Inline(shared);
    return new ExecutionRequest(
        program,
        steps,
        base.pipeline(),
        base.buffers(),
        files,
        base.names(),
        ArgumentNames.let(this, base.let(), steps, programs(program, steps)),
        repeat,
        base.condition(),
        base.outputs(),
        base.keep(),
        base.encoding(),
        requireNonNullElse(device, base.device()),
        base.timeout(),
        /* stopsOnTimeout= */ false,
        /* timed= */ true,
        /* check= */ false);
  }

  private Step over(Step.Launch launch, boolean inPipeline, Map<String, ProgramSource> stored) {

    ProgramSource own = launch.program() == null ? null : defined(launch.program(), stored);
    Map<String, ArgumentValue> arguments =
        merged(positional.isEmpty() ? launch.named() : Map.of(), named);
    if (inPipeline) {
      arguments.keySet().retainAll(launch.named().keySet());
    }
    return new Step.Launch(
        own == null ? null : new ProgramChoice.Inline(own),
        launch.kernel(),
        arguments,
        positional.isEmpty() ? launch.positional() : positional,
        merged(launch.sizes(), sizes),
        launch.inSweep());
  }

  /** The last define of a name wins, so these override the program's own. */
  private ProgramSource defined(ProgramChoice choice, Map<String, ProgramSource> stored) {
    ProgramSource program =
        switch (choice) {
          case ProgramChoice.Inline(ProgramSource source) -> source;
          case ProgramChoice.Stored(String id) -> requireNonNull(stored.get(id));
        };
    var options = new StringBuilder(program.options());
    defines.forEach(
        (name, value) -> {
          if (value.equals(UNDEFINED)) {
            options.append(options.isEmpty() ? "-U" : " -U").append(name);
            return;
          }
          String text = macro(value);
          options
              .append(options.isEmpty() ? "-D" : " -D")
              .append(name)
              .append('=')
              .append(
                  text.matches("[^\\s\"'\\\\]*")
                      ? text
                      : '"' + text.replaceAll("[\"\\\\]", "\\\\$0") + '"');
        });
    return new ProgramSource(program.source(), options.toString(), program.headers());
  }

  /** As the answer shows it, with its device by the id that it came to, if it came to one. */
  Map<String, Object> describe(@Nullable String deviceId) {
    var shown = new LinkedHashMap<String, Object>();
    if (!defines.isEmpty()) {
      shown.put("defines", defines);
    }
    sizes.forEach(
        (field, axes) ->
            shown.put(field, axes.stream().map(axis -> numberOrText(axis.text())).toList()));
    if (!positional.isEmpty()) {
      shown.put("args", positional.stream().map(Variant::describe).toList());
    } else if (!named.isEmpty()) {
      var arguments = new LinkedHashMap<String, Object>();
      named.forEach((name, value) -> arguments.put(name, describe(value)));
      shown.put("args", arguments);
    }
    String id = device == null ? null : deviceId != null ? deviceId : device.id();
    if (id != null) {
      shown.put("device", id);
    }
    return shown;
  }

  /** Whether {@link #describe} shows all of an argument. */
  static boolean isShownWhole(ArgumentValue value) {
    return !value.isNull()
        && (value.content() == null
            || (value.dtype() == null && !(describe(value) instanceof Map)));
  }

  /** A few numbers are shown. Other data is left out, and only its description stays. */
  private static Object describe(ArgumentValue value) {
    var shown = new LinkedHashMap<String, @Nullable Object>(value.settings());
    if (value.content() instanceof Content.Numbers(var texts, Shape shape, String fault)) {
      if (shape.rank() == 0
          || ((fault == null || value.expressions().containsKey("data"))
              && shape.rank() == 1
              && shape.count() > 0
              && shape.count() <= MAX_SHOWN_NUMBERS)) {
        var numbers = new ArrayList<Object>();
        texts.forEach(text -> numbers.add(numberOrText(text)));
        return shape.rank() == 0 ? numbers.getFirst() : numbers;
      }
      shown.put("shape", shape.axes());
    }
    if (value.shape() != null) {
      shown.put("shape", value.shape().axes());
    }
    shown.put("dtype", Objects.toString(value.dtype(), null));
    shown.put("length", value.length());
    shown.put("bytes", value.bytes());
    shown.put("buffer", value.buffer());
    value
        .expressions()
        .forEach(
            (field, texts) -> {
              List<Object> items = texts.stream().map(Variant::numberOrText).toList();
              shown.put(field, field.equals("shape") ? items : items.getFirst());
            });
    shown.values().removeIf(Objects::isNull);
    return shown;
  }

  /** A number keeps its spelling, since 2.0 and 2 differ in a kernel. */
  static Object numberOrText(String text) {
    return text.matches("-?(0|[1-9]\\d*)(\\.\\d+)?([eE][-+]?\\d+)?") ? new Literal(text) : text;
  }

  private record Literal(@JsonValue @JsonRawValue String text) {
    @Override
    public String toString() {
      return text;
    }
  }
}
