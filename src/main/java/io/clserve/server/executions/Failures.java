package io.clserve.server.executions;

import static java.util.Objects.requireNonNull;

import io.clserve.server.devices.Device;
import io.clserve.server.plans.BoundBuffer;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.plans.Plan;
import io.clserve.server.process.ExitReason;
import io.clserve.server.process.WorkerLost;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.DeviceType;
import io.clserve.shared.model.ImageFormat;
import io.clserve.shared.model.Problem;
import io.clserve.shared.protocol.Reply;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Says why a plan did not run to its end. */
record Failures(ExecutionRequest request, Device device, Plan plan) {
  private static final Set<Reply.Fault> OF_STEPS =
      Set.of(
          Reply.Fault.WORK_SIZE,
          Reply.Fault.ARGUMENT,
          Reply.Fault.INVALID_WORK_SIZE,
          Reply.Fault.INVALID_ARGUMENT);
  private static final String PRIVATE_MEMORY =
      " On a CPU, large private arrays can crash too, since the private memory of a whole"
          + " work-group must fit one thread's stack: set a smaller 'local', or move them into a"
          + " buffer.";

  /**
   * @param leftBy how far a run got that ran out of time, if it has left its work in resident
   *     buffers
   */
  Problem refused(Reply.Failed failed, Reply.@Nullable Ran leftBy) {
    int index = failed.index();
    Problem problem =
        switch (failed.fault()) {
          case TIMEOUT -> leftBy == null ? timedOut("") : timedOutAfter(leftBy);
          case DEVICE_FULL ->
              new Problem(
                  Code.OVERLOADED,
                  "%s is out of memory for this execution's buffers (%s). Nothing ran. Try again, or delete resident buffers."
                      .formatted(device.id(), failed.message()));
          case IMAGE_FORMAT -> {
            BoundBuffer bound = plan.buffers().get(index);
            ImageFormat format = requireNonNull(bound.image());
            yield Problem.argument(
                bound.name,
                "is an image of format %s %s, which %s does not have%s. Set 'order' and 'channelType' to one of: %s."
                    .formatted(
                        format.order(),
                        format.channelType(),
                        device.id(),
                        bound.written ? " for writing" : "",
                        failed.message()));
          }
          case WORK_SIZE ->
              new Problem(
                  Code.INVALID_WORK_SIZE,
                  "%s refused to launch with %s. The kernel may need too many registers or too much memory for that; try a smaller 'local'."
                      .formatted(device.id(), failed.message()));
          case INVALID_WORK_SIZE -> new Problem(Code.INVALID_WORK_SIZE, failed.message());
          case INVALID_ARGUMENT -> {
            var invalid = new Problem(Code.INVALID_ARGUMENT, failed.message());
            yield failed.argument() == null ? invalid : invalid.with("argument", failed.argument());
          }
          case ARGUMENT, BUILD, HOST, BROKEN ->
              new Problem(
                  Code.INVALID_ARGUMENT, "%s refused %s.".formatted(device.id(), failed.message()));
        };
    return request.pipeline() && OF_STEPS.contains(failed.fault())
        ? problem.inStep(plan.tree().path(index), failed.variables())
        : problem;
  }

  Problem ended(WorkerLost lost) {
    return lost.exitReason() == ExitReason.TIMEOUT ? timedOut("") : crashed(lost);
  }

  private Problem timedOutAfter(Reply.Ran ran) {
    if (ran.flow().ending() == Reply.Ending.ABORTED) {
      return timedOut(
          " Its resident buffers are as its first %d steps left them, which is inside a round."
              .formatted(ran.flow().steps()));
    }
    String where =
        ran.flow().ending() == Reply.Ending.COMPLETE
            ? " Those were all of its steps."
            : plan.stopWarning(ran).map(" "::concat).orElse("");
    return timedOut(
            " Its resident buffers are as %d whole rounds left them.%s"
                .formatted(ran.rounds(), where))
        .with("rounds", ran.rounds());
  }

  private Problem timedOut(String state) {
    return new Problem(
        Code.KERNEL_TIMEOUT,
        "The execution was still running on %s after %d ms, and was stopped. Look for an endless loop, or raise 'timeoutMs'.%s%s"
            .formatted(
                device.id(),
                request.timeout().toMillis(),
                state,
                request.check()
                    ? " The simulator is far slower than a device, so check with a small input."
                    : ""));
  }

  private Problem crashed(WorkerLost lost) {
    return new Problem(
        Code.KERNEL_CRASHED,
        "The kernel crashed on %s: %s. %s"
            .formatted(
                device.id(),
                lost.getMessage(),
                request.check()
                    ? "See 'findings' for what was found until then, and try a smaller input."
                    : "The usual cause is an index outside a buffer; compare 'global' with the"
                        + " buffers' lengths, or send it again with \"check\": true to find the"
                        + " line."
                        + (device.info().type() == DeviceType.CPU ? PRIVATE_MEMORY : "")));
  }
}
