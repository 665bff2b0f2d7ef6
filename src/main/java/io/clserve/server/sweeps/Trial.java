package io.clserve.server.sweeps;

import io.clserve.server.devices.Device;
import io.clserve.server.search.Strategy;
import io.clserve.shared.model.Problem;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How one variant's turn ended. */
sealed interface Trial {
  long index();

  /** What a strategy learns of it. */
  default double cost() {
    return this instanceof Timed timed && timed.mismatch() == null
        ? timed.times.median()
        : Strategy.FAILED;
  }

  /** Whether its status depends on a comparison with this reference that has not been made. */
  default boolean needsVerdictBy(Verifier.@Nullable Basis basis) {
    return this instanceof Timed timed && timed.votes() && !timed.isJudgedBy(basis);
  }

  /**
   * It did not run to its end.
   *
   * @param device null if its selector matches none
   */
  record Failed(long index, @Nullable String device, Problem problem) implements Trial {}

  /**
   * It ran.
   *
   * @param program the id under which its build can be run
   * @param parameters the names of its first kernel's
   * @param overrun says past which buffer's end it wrote, or is null
   */
  record Timed(
      long index,
      Device device,
      @Nullable String program,
      List<String> parameters,
      Row.Times times,
      @Nullable String overrun,
      Verifier.Judgement judgement)
      implements Trial {
    /** One that writes out of bounds is wrong by any reference, and has no say in choosing one. */
    boolean votes() {
      return overrun == null;
    }

    boolean isJudgedBy(Verifier.@Nullable Basis basis) {
      return basis != null && basis.equals(judgement.basis());
    }

    /** Why it is wrong, or null. */
    @Nullable String mismatch() {
      return overrun != null ? overrun : judgement.verdict().mismatch();
    }

    Timed judgedAs(Timed again) {
      return new Timed(index, device, program, parameters, times, again.overrun, again.judgement);
    }
  }
}
