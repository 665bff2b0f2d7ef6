package io.clserve.deployment;

import static org.awaitility.Awaitility.await;

import io.clserve.testing.Server;
import java.time.Duration;
import org.awaitility.core.ThrowingRunnable;

/** Waits for assertions that start a process each time, and so must not be tried too often. */
final class Polling {
  private Polling() {}

  static void eventually(ThrowingRunnable assertion) {
    await()
        .atMost(Server.PATIENCE)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(400))
        .untilAsserted(assertion);
  }
}
