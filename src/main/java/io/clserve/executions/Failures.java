package io.clserve.executions;

import static java.util.Objects.requireNonNull;

import io.clserve.devices.Device;
import io.clserve.model.Code;
import io.clserve.model.ImageFormat;
import io.clserve.model.Problem;
import io.clserve.model.WorkSize;
import io.clserve.pool.Death;
import io.clserve.pool.WorkerLost;
import io.clserve.protocol.Operation;
import io.clserve.protocol.Reply;

/** Says why a plan did not run to its end. */
record Failures(ExecutionRequest request, Device device, Plan plan) {
  Problem refused(Reply.Failed failed) {
    int index = failed.index();
    Problem problem =
        switch (failed.fault()) {
          case STOPPED -> timedOut();
          case DEVICE_FULL ->
              new Problem(
                  Code.OVERLOADED,
                  "%s is out of memory for this execution's buffers (%s). Nothing ran. Try again, or delete resident buffers."
                      .formatted(device.id(), failed.message()));
          case IMAGE_FORMAT -> {
            Slot slot = plan.slots().get(index);
            ImageFormat format = requireNonNull(slot.image());
            yield Problem.argument(
                slot.name,
                "is an image of format %s %s, which %s does not have. Set 'order' and 'channelType' to one of: %s."
                    .formatted(
                        format.order(), format.channelType(), device.id(), failed.message()));
          }
          case WORK_SIZE -> {
            WorkSize size = ((Operation.Launch) plan.steps().get(index)).size();
            yield new Problem(
                Code.INVALID_WORK_SIZE,
                "%s refused to launch with global %s and local %s: %s. The kernel may need too many registers or too much memory for that; try a smaller 'local'."
                    .formatted(device.id(), size.global(), size.local(), failed.message()));
          }
          case ARGUMENT, BUILD, HOST, BROKEN ->
              new Problem(
                  Code.INVALID_ARGUMENT, "%s refused %s.".formatted(device.id(), failed.message()));
        };
    return request.pipeline()
            && (failed.fault() == Reply.Fault.WORK_SIZE || failed.fault() == Reply.Fault.ARGUMENT)
        ? problem.inStep(index)
        : problem;
  }

  Problem ended(WorkerLost lost) {
    return lost.death() == Death.TIMEOUT ? timedOut() : crashed(lost);
  }

  private Problem timedOut() {
    return new Problem(
        Code.KERNEL_TIMEOUT,
        "The execution was still running on %s after %d ms, and was stopped. Look for an endless loop, or raise 'timeoutMs'.%s"
            .formatted(
                device.id(),
                request.timeout().toMillis(),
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
                        + " line."));
  }
}
