package io.clserve.server.jobs;

import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Lets only one submission with a key become a job. A submission claims its key here before it asks
 * the other replicas, so of two at once, at least one sees the other's claim. That one lets go and
 * tries again after a random pause.
 */
@Component
public final class IdempotencyKeys {
  private static final Duration PATIENCE = Duration.ofMinutes(1);
  private static final int MAX_PAUSE_MILLIS = 500;

  /**
   * What a replica knows of a key.
   *
   * @param claimed whether a submission with it is being accepted
   * @param first the job that has it
   */
  public record Use(boolean claimed, @Nullable First first) {}

  /** A job, with the hash of the request that made it. */
  public record First(String request, Job.Description job) {}

  /** Asks the other replicas. */
  public interface Replicas {
    List<Use> usesOf(Tenant tenant, String key) throws InterruptedException;
  }

  private record Name(Tenant tenant, String key) {}

  private final JobTable table;
  private final Map<Name, Claim> claims = new ConcurrentHashMap<>();

  IdempotencyKeys(JobTable table) {
    this.table = table;
  }

  /** The right to make a key's job, unless there is one already. Closing it twice does no harm. */
  public final class Claim implements AutoCloseable {
    private final Name name;
    private Job.@Nullable Description first;

    private Claim(Name name) {
      this.name = name;
    }

    /** The job that an earlier submission made. */
    public Job.@Nullable Description first() {
      return first;
    }

    @Override
    public void close() {
      claims.remove(name, this);
    }
  }

  public Claim claim(Tenant tenant, Idempotency wanted, Replicas replicas)
      throws InterruptedException {
    var claim = new Claim(new Name(tenant, wanted.key()));
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    for (int pause = 4;
        !tryClaim(claim, wanted, replicas);
        pause = Math.min(2 * pause, MAX_PAUSE_MILLIS)) {
      if (System.nanoTime() - deadline > 0) {
        throw new Problem(
            Code.OVERLOADED,
            "Another request with this Idempotency-Key is still being accepted. Try again.");
      }
      Thread.sleep(ThreadLocalRandom.current().nextInt(pause));
    }
    return claim;
  }

  private boolean tryClaim(Claim claim, Idempotency wanted, Replicas replicas)
      throws InterruptedException {
    if (claims.putIfAbsent(claim.name, claim) != null) {
      return false;
    }
    boolean isFree = false;
    try {
      First first = firstOf(claim.name);
      List<Use> uses =
          first != null
              ? List.of(new Use(false, first))
              : replicas.usesOf(claim.name.tenant, wanted.key());
      for (Use use : uses) {
        if (use.first != null) {
          claim.first = requireSame(use.first, wanted);
          return true;
        }
      }
      isFree = uses.stream().noneMatch(Use::claimed);
      return isFree;
    } finally {
      if (!isFree) {
        claim.close();
      }
    }
  }

  private static Job.Description requireSame(First first, Idempotency wanted) {
    if (!first.request.equals(wanted.request())) {
      throw new Problem(
          Code.IDEMPOTENCY_KEY_REUSED,
          "This Idempotency-Key made job %s, from another body or route. Nothing ran. Send the same bytes again, or use a new key."
              .formatted(first.job.id()));
    }
    return first.job;
  }

  public Use useOf(Tenant tenant, String key) {
    var name = new Name(tenant, key);
    // In this order, since a claim ends only when its job is listed.
    boolean claimed = claims.containsKey(name);
    return new Use(claimed, firstOf(name));
  }

  private @Nullable First firstOf(Name name) {
    for (Job job : table.of(name.tenant).toList()) {
      Idempotency own = job.header.idempotency();
      if (own != null && own.key().equals(name.key)) {
        return new First(own.request(), job.describe());
      }
    }
    return null;
  }
}
