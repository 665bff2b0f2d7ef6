package io.clserve.sweeps;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonRawValue;
import com.fasterxml.jackson.annotation.JsonValue;
import io.clserve.devices.Selector;
import io.clserve.executions.ExecutionRequest;
import io.clserve.executions.ProgramChoice;
import io.clserve.executions.Step;
import io.clserve.formats.Content;
import io.clserve.formats.Texts;
import io.clserve.formats.Value;
import io.clserve.model.Shape;
import io.clserve.model.WorkSize;
import io.clserve.programs.ProgramSource;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What one variant changes in the execution.
 *
 * @param defines each a string, a number, a boolean or {@link #UNDEFINED}
 * @param sizes formulas, by their field
 * @param positional if not empty, replaces all arguments
 */
public record Variant(
    Map<String, Object> defines,
    Map<String, List<String>> sizes,
    Map<String, Value> named,
    List<Value> positional,
    @Nullable Selector device) {
  static final Variant NONE = new Variant(Map.of(), Map.of(), Map.of(), List.of(), null);

  static final Object UNDEFINED = new Literal("null");
  private static final int MAX_SHOWN_BYTES = 256;

  boolean changesArguments() {
    return !named.isEmpty() || !positional.isEmpty();
  }

  /** The execution with these changes, and with all its sizes worked out. */
  ExecutionRequest over(ExecutionRequest base, Function<String, ProgramSource> stored) {
    ProgramSource shared = base.program() == null ? null : defined(base.program(), stored);
    Map<String, String> sharedMacros = shared == null ? Map.of() : shared.defines();
    var steps = new ArrayList<Step>();
    for (Step step : base.steps()) {
      steps.add(step instanceof Step.Launch launch ? over(launch, sharedMacros, stored) : step);
    }
    var files = new LinkedHashMap<>(base.files());
    files
        .keySet()
        .removeIf(
            name ->
                !base.buffers().containsKey(name)
                    && (named.containsKey(name) || !positional.isEmpty()));
    return new ExecutionRequest(
        shared == null ? null : new ProgramChoice.Inline(shared),
        steps,
        base.pipeline(),
        base.buffers(),
        files,
        base.repeat(),
        base.condition(),
        base.outputs(),
        base.keep(),
        base.encoding(),
        requireNonNullElse(device, base.device()),
        base.timeout(),
        false);
  }

  private Step over(
      Step.Launch launch,
      Map<String, String> sharedMacros,
      Function<String, ProgramSource> stored) {
    ProgramSource own = launch.program() == null ? null : defined(launch.program(), stored);
    Map<String, String> macros = own == null ? sharedMacros : own.defines();
    Function<String, List<Long>> size =
        field ->
            sizes.getOrDefault(field, launch.formulas().getOrDefault(field, List.of())).stream()
                .map(formula -> Formulas.evaluate(field, formula, macros))
                .toList();
    var arguments = new LinkedHashMap<>(positional.isEmpty() ? launch.named() : Map.of());
    arguments.putAll(named);
    return new Step.Launch(
        own == null ? null : new ProgramChoice.Inline(own),
        launch.kernel(),
        arguments,
        positional.isEmpty() ? launch.positional() : positional,
        new WorkSize(size.apply("global"), size.apply("local"), size.apply("offset")),
        Map.of());
  }

  /** The last define of a name wins, so these override the program's own. */
  private ProgramSource defined(ProgramChoice choice, Function<String, ProgramSource> stored) {
    ProgramSource program =
        switch (choice) {
          case ProgramChoice.Inline(ProgramSource source) -> source;
          case ProgramChoice.Stored(String id) -> stored.apply(id);
        };
    var options = new StringBuilder(program.options());
    defines.forEach(
        (name, value) -> {
          if (value.equals(UNDEFINED)) {
            options.append(options.isEmpty() ? "-U" : " -U").append(name);
            return;
          }
          String text = value instanceof Boolean flag ? (flag ? "1" : "0") : value.toString();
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
        (field, formulas) ->
            shown.put(field, formulas.stream().map(Variant::numberOrText).toList()));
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

  /** A few numbers are shown. Other data is left out, and only its description stays. */
  private static Object describe(Value value) {
    var shown = new LinkedHashMap<String, @Nullable Object>(value.settings());
    if (value.content() instanceof Content.Numbers(MemorySegment text, Shape shape, _)) {
      if (shape.rank() < 2 && text.byteSize() > 0 && text.byteSize() <= MAX_SHOWN_BYTES) {
        List<Object> numbers =
            Arrays.stream(Texts.decode(text).split(",")).map(Variant::numberOrText).toList();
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
