package io.clserve.worker;

import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.Operation;
import java.util.Objects;

/**
 * Remembers which pipelines were short when they last ran, by a hash of their kernels and work
 * sizes. A wrong guess costs only time: its own, or that of others who wait for a pause.
 */
final class ShortRuns {
  private static final long SHORT_NANOS = 20_000_000;

  private final int[] hashes = new int[256];

  boolean contains(Command.Run run) {
    int hash = hash(run);
    return hashes[Math.floorMod(hash, hashes.length)] == hash;
  }

  void note(Command.Run run, long kernelNanos) {
    int hash = hash(run);
    hashes[Math.floorMod(hash, hashes.length)] = kernelNanos < SHORT_NANOS ? hash : ~hash;
  }

  private static int hash(Command.Run run) {
    int hash = 1;
    for (Operation step : run.steps()) {
      hash =
          31 * hash
              + switch (step) {
                case Operation.Launch each ->
                    Objects.hash(each.program(), each.kernel(), each.size());
                case Operation.VaryingLaunch each -> Objects.hash(each.program(), each.kernel());
                default -> 0;
              };
    }
    return hash;
  }
}
