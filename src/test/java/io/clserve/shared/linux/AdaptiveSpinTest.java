package io.clserve.shared.linux;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class AdaptiveSpinTest {
  private static final Duration SPIN = Duration.ofMillis(2);

  private final AdaptiveSpin spin = new AdaptiveSpin(new Spin(SPIN.toNanos(), false));

  /** Whether it looked for a request that then took so long to come. */
  private boolean spinsBefore(Duration wait) throws InterruptedException {
    boolean looked = spin.until(() -> true);
    Thread.sleep(wait);
    spin.arrived();
    return looked;
  }

  @Test
  void stopsAfterFourLongWaitsAndStartsAgainAfterAShortOne() throws InterruptedException {
    Duration pause = SPIN.multipliedBy(5);
    for (int request = 1; request <= 6; request++) {
      assertThat(spinsBefore(pause)).as("request %d", request).isEqualTo(request <= 4);
    }
    // A busy machine can make any one wait long.
    boolean spins = false;
    for (int request = 0; request < 1000 && !spins; request++) {
      spins = spinsBefore(Duration.ZERO);
    }
    assertThat(spins).isTrue();
  }
}
