package io.clserve.executions;

import io.clserve.protocol.Command;
import io.clserve.protocol.Operation;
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
    Set<String> warnings) {}
