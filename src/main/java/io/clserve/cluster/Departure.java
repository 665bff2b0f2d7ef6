package io.clserve.cluster;

import java.time.Duration;
import org.springframework.context.ApplicationContext;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.stereotype.Component;

/**
 * Keeps a replica serving for a moment after it is told to stop. It is not ready by then, and its
 * balancer needs that moment to notice, before the drain refuses new work.
 */
@Component
public final class Departure {
  private final ApplicationContext context;
  private final Duration delay;
  private volatile boolean isUnderway;

  Departure(ApplicationContext context, ClusterSettings settings) {
    this.context = context;
    this.delay = settings.isOn() ? settings.leaveDelay() : Duration.ZERO;
  }

  public boolean isUnderway() {
    return isUnderway;
  }

  @EventListener
  @Order(Ordered.HIGHEST_PRECEDENCE)
  void linger(ContextClosedEvent event) throws InterruptedException {
    // The management port has a context of its own, whose events come here too.
    if (event.getApplicationContext().equals(context)) {
      isUnderway = true;
      Thread.sleep(delay);
    }
  }
}
