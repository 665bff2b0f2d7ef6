package io.clserve.server.sweeps;

import io.clserve.server.devices.Device;
import io.clserve.server.devices.Selector;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.Encoding;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.plans.ProgramChoice;
import io.clserve.server.plans.Step;
import io.clserve.server.programs.ProgramSource;
import io.clserve.shared.expressions.Expression;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/**
 * An execution that overwrites a device's local memory. A variant that lacks a barrier would
 * otherwise find the right values there, left by the variant before it.
 */
final class LocalScrub {
  /** The value is large as an integer and as a float. */
  private static final String SOURCE =
      """
      kernel void scrub(volatile local uint* words) {
        for (uint i = get_local_id(0); i < WORDS; i += get_local_size(0)) words[i] = 0x4b4b4b4b;
      }
      """;

  /** No launch can choose its compute unit, so there are many groups for each. */
  private static final int GROUPS_PER_UNIT = 32;

  /** Drivers keep a little local memory for themselves. */
  private static final int RESERVED_BYTES = 1024;

  private LocalScrub() {}

  static ExecutionRequest on(Device device) {
    long words =
        Math.max(1, (device.info().number("local_mem_size") - RESERVED_BYTES) / Integer.BYTES);
    long group = Math.min(32, device.info().number("max_work_group_size"));
    long items = group * GROUPS_PER_UNIT * device.info().number("max_compute_units");
    var launch =
        new Step.Launch(
            null,
            null,
            Map.of(),
            List.of(new ArgumentValue(null, null, null, words, null, null, false, Map.of())),
            Map.of("global", List.of(Expression.of(items)), "local", List.of(Expression.of(group))),
            false);
    return new ExecutionRequest(
        new ProgramChoice.Inline(new ProgramSource(SOURCE, "-DWORDS=" + words, Map.of())),
        List.of(launch),
        false,
        Map.of(),
        Map.of(),
        Map.of(),
        Map.of(),
        ExecutionRequest.ONCE,
        null,
        null,
        List.of(),
        Encoding.FLAT,
        Selector.of(device.id()),
        Duration.ofMinutes(1),
        /* stopsOnTimeout= */ false,
        /* timed= */ true,
        /* check= */ false);
  }
}
