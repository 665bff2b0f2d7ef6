package io.clserve.server.plans;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import io.clserve.server.formats.ArgumentValue;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.Parameter;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What a request's kernels take and give, as far as that shows without the size of any data.
 *
 * @param arguments its buffers, and its steps' other arguments, by the names that they go by
 * @param outputs those among them that it gives back
 */
public record Signature(Map<String, Entry> arguments, Map<String, Entry> outputs) {
  /** How a kernel takes an argument. */
  public enum Kind {
    VALUE,
    BUFFER,
    IMAGE
  }

  /**
   * An argument or a buffer.
   *
   * @param element null if nothing gives it a type
   * @param value as the request has it
   */
  public record Entry(Kind kind, @Nullable ElementType element, ArgumentValue value) {}

  /**
   * Leaves out what does not fit, for a {@link Planner} to tell of.
   *
   * @param programs the program of each launch, by the step's index
   */
  public static Signature of(ExecutionRequest request, Map<Integer, Planner.Built> programs) {
    var declared = new Declarations(request, programs, Map.of());
    var tree = new StepTree(request.steps());
    var arguments = new LinkedHashMap<String, Entry>();
    var aliases = new HashMap<String, String>();
    var written = new HashSet<String>();
    declared
        .buffers()
        .forEach(
            (name, value) ->
                arguments.put(name, new Entry(Kind.BUFFER, declared.element(name), value)));
    for (int index = 0; index < request.steps().size(); index++) {
      Step step = request.steps().get(index);
      if (step instanceof Step.Fill || step instanceof Step.Copy) {
        written.addAll(declared.swapGroup(step.buffers().getLast()));
      }
      String prefix = request.pipeline() ? tree.name(index) + "." : "";
      Map<String, ArgumentValue> values = declared.arguments(index);
      for (Parameter parameter : declared.parameters(index)) {
        ArgumentValue value = values.getOrDefault(parameter.name(), ArgumentValue.NULL);
        if (value.isNull()) {
          continue;
        }
        String name = requireNonNullElse(value.buffer(), prefix + parameter.name());
        aliases.put(prefix + parameter.name(), name);
        if (value.buffer() == null) {
          arguments.put(name, new Entry(kindOf(parameter), parameter.element(), value));
        } else if (parameter.isImage()) {
          arguments.computeIfPresent(
              name, (_, entry) -> new Entry(Kind.IMAGE, parameter.element(), entry.value));
        }
        if (parameter.space() == Parameter.Space.GLOBAL && !parameter.readOnly()) {
          written.addAll(declared.swapGroup(name));
        }
      }
    }
    var outputs = new LinkedHashMap<String, Entry>();
    for (String name :
        requireNonNullElseGet(
            request.outputs(),
            () -> arguments.keySet().stream().filter(written::contains).toList())) {
      Entry entry = arguments.getOrDefault(name, arguments.get(aliases.get(name)));
      if (entry != null) {
        outputs.put(name, entry);
      }
    }
    return new Signature(arguments, outputs);
  }

  private static Kind kindOf(Parameter parameter) {
    return parameter.isImage()
        ? Kind.IMAGE
        : parameter.space() == Parameter.Space.PRIVATE ? Kind.VALUE : Kind.BUFFER;
  }
}
