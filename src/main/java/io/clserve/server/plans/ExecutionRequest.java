package io.clserve.server.plans;

import io.clserve.server.devices.Selector;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.Encoding;
import io.clserve.shared.expressions.Expression;
import io.clserve.shared.expressions.Value;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A request that is well formed. Whether it fits its kernels is not known yet.
 *
 * @param pipeline whether it came with {@code steps}
 * @param files the values that came beside the JSON, as tensors or parts
 * @param names what a caller in the server defines for its expressions, besides {@code let}
 * @param condition the buffer whose first element ends the rounds
 * @param outputs null for the default
 * @param stopsOnTimeout whether a time-out ends its rounds, rather than failing it
 * @param timed whether the answer gives the kernels' time
 */
public record ExecutionRequest(
    @Nullable ProgramChoice program,
    List<Step> steps,
    boolean pipeline,
    Map<String, ArgumentValue> buffers,
    Map<String, ArgumentValue> files,
    Map<String, Value> names,
    Map<String, Expression> let,
    Expression repeat,
    @Nullable String condition,
    @Nullable List<String> outputs,
    List<String> keep,
    Encoding encoding,
    Selector device,
    Duration timeout,
    boolean stopsOnTimeout,
    boolean timed,
    boolean check) {
  private static final long MAX_ROUNDS = 1_000_000_000_000L;
  public static final Expression ONCE = Expression.of(1);

  /** The most rounds of a {@code while} that states no limit. */
  public static final Expression UNBOUNDED = Expression.of(MAX_ROUNDS);

  public boolean hasRounds() {
    return pipeline || !repeat.equals(ONCE) || condition != null;
  }

  /** Its steps over all rounds, as far as that shows before it is planned. */
  public long estimatedSteps() {
    return repeat.literal().orElse(1) * steps.size();
  }

  public static void requireRounds(long repeat) {
    if (repeat > MAX_ROUNDS) {
      throw new Problem(Code.TOO_LARGE, "'repeat' is over the limit of " + MAX_ROUNDS + ".")
          .with("field", "repeat");
    }
  }
}
