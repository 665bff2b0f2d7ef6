package io.clserve.server.sweeps;

import static java.util.Objects.requireNonNull;

import io.clserve.server.devices.Device;
import io.clserve.shared.model.Problem;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A variant that has had its turn, and how the sweep stood after it. A job stores these as JSON, so
 * the fields are part of its format.
 *
 * @param device null if its selector matches none
 * @param model what its times depend on, since after a restart the same id can be another device
 * @param timed null if it failed
 * @param error why it failed
 * @param warnings those since the checkpoint before
 */
record Checkpoint(
    long index,
    @Nullable String device,
    @Nullable String model,
    @Nullable Timed timed,
    @Nullable Map<String, Object> error,
    Verifier.Standing standing,
    List<String> warnings,
    long elapsedNanos) {

  /** The rest of a {@link Trial.Timed}. */
  record Timed(
      @Nullable String program,
      List<String> parameters,
      Row.Times times,
      @Nullable String overrun,
      Verifier.Judgement judgement) {}

  static Checkpoint of(
      Trial trial, Verifier.Standing standing, List<String> warnings, long elapsedNanos) {
    return switch (trial) {
      case Trial.Failed failed ->
          new Checkpoint(
              failed.index(),
              failed.device(),
              null,
              null,
              failed.problem().body(),
              standing,
              warnings,
              elapsedNanos);
      case Trial.Timed ran ->
          new Checkpoint(
              ran.index(),
              ran.device().id(),
              ran.device().model(),
              new Timed(
                  ran.program(), ran.parameters(), ran.times(), ran.overrun(), ran.judgement()),
              null,
              standing,
              warnings,
              elapsedNanos);
    };
  }

  /** Empty if it must run again, since its times are those of a device that is not here. */
  Optional<Trial> trial(List<Device> present) {
    if (timed == null) {
      return Optional.of(new Trial.Failed(index, device, Problem.of(requireNonNull(error))));
    }
    return present.stream()
        .filter(each -> each.id().equals(device) && each.model().equals(model))
        .findFirst()
        .map(
            same ->
                new Trial.Timed(
                    index,
                    same,
                    timed.program,
                    timed.parameters,
                    timed.times,
                    timed.overrun,
                    timed.judgement));
  }
}
