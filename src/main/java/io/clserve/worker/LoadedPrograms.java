package io.clserve.worker;

import static java.util.Objects.requireNonNull;

import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.Reply;
import io.clserve.worker.opencl.ClException;
import io.clserve.worker.opencl.CommandQueue;
import io.clserve.worker.opencl.Context;
import io.clserve.worker.opencl.Kernel;
import io.clserve.worker.opencl.Program;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/** The programs that are ready to launch in this worker. The server decides which stay. */
final class LoadedPrograms {
  private static final String SELF_TEST = Command.SelfTest.PROGRAM;

  private static final int INSTANCES = 32;

  private record Loaded(Program program, Map<Instance, Kernel> kernels) {}

  private record Instance(String name, int number) {}

  private final Context context;
  private final Map<String, Loaded> loaded = new HashMap<>();

  LoadedPrograms(Context context) {
    this.context = context;
  }

  void load(Command.Load load) {
    add(load.program(), Program.fromBinary(context, load.binary().array()), load.flags());
  }

  private void add(String key, Program program, String flags) {
    program.build(flags);
    loaded.put(key, new Loaded(program, new HashMap<>()));
  }

  void unload(String key) {
    Loaded removed = requireNonNull(loaded.remove(key));
    removed.kernels.values().forEach(Kernel::close);
    removed.program.close();
  }

  /**
   * Neighbouring steps get kernel objects of their own, so that rounds need not set their arguments
   * again.
   */
  Kernel kernel(String key, String name, int step) {
    Loaded program = requireNonNull(loaded.get(key));
    return program.kernels.computeIfAbsent(
        new Instance(name, step % INSTANCES), _ -> program.program.kernel(name));
  }

  /** Shows that the device still compiles and computes. */
  void selfTest(CommandQueue queue) {
    if (!loaded.containsKey(SELF_TEST)) {
      Program program = Program.fromSource(context, Command.SelfTest.SOURCE);
      try {
        add(SELF_TEST, program, "");
      } catch (ClException e) {
        String log = program.log(context.devices().getFirst()).replaceAll("\\s+", " ");
        throw new Refusal(Reply.Fault.HOST, (e.getMessage() + " " + log).strip(), -1);
      }
    }
    int sent = ThreadLocalRandom.current().nextInt(1 << 20);
    int got = Probe.run(context, queue, kernel(SELF_TEST, "check", 0), new int[] {sent})[0];
    if (got != sent * 3 + 1) {
      throw new Refusal(
          Reply.Fault.HOST, "A test kernel gave %d for %d * 3 + 1".formatted(got, sent), -1);
    }
  }
}
