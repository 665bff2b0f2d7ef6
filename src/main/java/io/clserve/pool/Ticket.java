package io.clserve.pool;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A request's place in a device's queue, and then its loan. Changed under the pool's lock. */
final class Ticket {
  final Caller caller;
  final Role role;
  final @Nullable Errand errand;
  final long sinceNanos = System.nanoTime();
  final CompletableFuture<Seat> seat = new CompletableFuture<>();

  /** The errand, if it was sent along with the loan. */
  @Nullable Call call;

  volatile boolean returned;

  Ticket(Caller caller, Role role, @Nullable Errand errand) {
    this.caller = caller;
    this.role = role;
    this.errand = errand;
  }
}
