package io.clserve.server.plans;

import io.clserve.server.memory.Budget;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;

/**
 * A request's room in the budget {@code text-memory} for structs by value. A plan holds those on
 * the heap, where padding can make them far larger than their text.
 */
public final class StructMemory implements AutoCloseable {
  private static final long UNCOUNTED_BYTES = 32 << 10;

  private final Budget budget;
  private final Budget.Reservation reserved;

  public StructMemory(Budget budget, Tenant tenant) {
    this.budget = budget;
    this.reserved = budget.tryReserve(tenant, 0).orElseThrow();
  }

  /** It cannot wait for room, since the request's text holds some already. */
  void growTo(long bytes) {
    // The other half is for that text.
    long most = budget.maxBytes() / 2;
    if (bytes > Math.max(most, UNCOUNTED_BYTES)) {
      throw Problem.tooLarge(
          "The size of all steps' structs by value", most, "bytes", "text-memory");
    }
    if (bytes > UNCOUNTED_BYTES && !reserved.tryGrowTo(bytes)) {
      throw budget.noRoom(bytes);
    }
  }

  @Override
  public void close() {
    if (reserved.bytes() > 0) {
      reserved.close();
    }
  }
}
