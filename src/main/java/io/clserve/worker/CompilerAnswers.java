package io.clserve.worker;

import io.clserve.worker.opencl.ClException;
import io.clserve.worker.opencl.CommandQueue;
import io.clserve.worker.opencl.Context;
import io.clserve.worker.opencl.Kernel;
import io.clserve.worker.opencl.Program;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The values of integer expressions in a program's scope, from a kernel appended to its source. */
final class CompilerAnswers {
  private static final String KERNEL = "clserve_type_probe";

  /** The kernel's parameter, for expressions that need an address to count from. */
  static final String POINTER = "clserve_out";

  private final Context context;
  private final CommandQueue queue;
  private final String source;
  private final String options;
  private final Map<String, Integer> answers = new HashMap<>();

  CompilerAnswers(Context context, CommandQueue queue, String source, String options) {
    this.context = context;
    this.queue = queue;
    this.source = source;
    this.options = options;
  }

  @Nullable Integer of(String expression) {
    return answers.get(expression);
  }

  /**
   * Asks those that have no answer yet, in one build. If one does not compile, none is answered.
   *
   * @param preamble directives that go between the source and the kernel
   */
  boolean ask(String preamble, Stream<String> expressions) {
    List<String> open = expressions.filter(each -> !answers.containsKey(each)).distinct().toList();
    if (open.isEmpty()) {
      return true;
    }
    var text = new StringBuilder(source).append("\n").append(preamble);
    text.append("__kernel void %s(__global int* %s) {\n".formatted(KERNEL, POINTER));
    for (int i = 0; i < open.size(); i++) {
      text.append("%s[%d] = %s;\n".formatted(POINTER, i, open.get(i)));
    }
    try (Program program = Program.fromSource(context, text + "}\n")) {
      try {
        program.build(options + " -w");
      } catch (ClException _) {
        return false;
      }
      try (Kernel kernel = program.kernel(KERNEL)) {
        int[] values = Probe.run(context, queue, kernel, new int[open.size()]);
        for (int i = 0; i < values.length; i++) {
          answers.put(open.get(i), values[i]);
        }
      }
    }
    return true;
  }
}
