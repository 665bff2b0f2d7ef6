package io.clserve.executions;

import io.clserve.protocol.Command;
import io.clserve.protocol.Operation;
import io.clserve.protocol.Reply;
import io.clserve.settings.Limits;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * An execution that has been checked in full.
 *
 * @param outputs the slots to send back, by the name that they get in the answer
 * @param kept those to leave on the device instead
 */
record Plan(
    List<Slot> slots,
    List<Operation> steps,
    Collection<Command.Load> programs,
    Command.@Nullable Condition condition,
    Map<String, Slot> outputs,
    Map<String, Slot> kept,
    Set<String> warnings) {
  /** Its own warnings, and those of a run. */
  List<String> warningsAfter(Reply.Ran ran, Limits limits) {
    var all = new ArrayList<>(warnings);
    for (Slot slot : slots) {
      if (ran.overrun().contains(slot.index)) {
        all.add(
            "A kernel wrote past the end of '%s' (%d bytes, shape %s). Compare 'global' with its length, or check bounds in the kernel."
                .formatted(slot.name, slot.bytes(), slot.layout().shape()));
      }
    }
    if (ran.stdoutCut()) {
      all.add(
          "The printf output was cut at %d bytes (clserve.limits.stdout-size)."
              .formatted(limits.stdoutSize().toBytes()));
    }
    return all;
  }
}
