package io.clserve.pool;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The workers of one device: who has which, and which can go. Guarded by the pool's lock. */
final class Roster {
  /** A worker that was used this recently is not taken from its tenant for another's second one. */
  private static final long WARM_NANOS = Duration.ofSeconds(1).toNanos();

  final List<Seat> seats = new ArrayList<>();

  /** The tenant's idle worker that was used last, and so is the hot one. */
  @Nullable Seat idle(Share share, Role role) {
    Seat best = null;
    for (Seat seat : seats) {
      if (share.equals(seat.share)
          && seat.role == role
          && seat.isIdle()
          && (best == null || seat.sinceNanos - best.sinceNanos > 0)) {
        best = seat;
      }
    }
    return best;
  }

  int count(Share share, Role role) {
    int count = 0;
    for (Seat seat : seats) {
      count +=
          share.equals(seat.share) && seat.role == role && (seat.busy || seat.isIdle()) ? 1 : 0;
    }
    return count;
  }

  @Nullable Seat adoptSpare(Share share, Role role) {
    Seat spare = seats.stream().filter(Seat::isIdleSpare).findFirst().orElse(null);
    if (spare != null) {
      spare.share = share;
      spare.role = role;
    }
    return spare;
  }

  /**
   * The worker to run the test kernel: a spare, since it has met no user's kernel, or else the one
   * used last, so that the others stay idle and can retire.
   */
  Optional<Seat> tester() {
    return seats.stream()
        .filter(Seat::isIdle)
        .max(Comparator.comparing(Seat::isIdleSpare).thenComparingLong(seat -> seat.sinceNanos));
  }

  long spares() {
    return seats.stream().filter(seat -> seat.share == null && seat.worker.death() == null).count();
  }

  /** Workers that have been told to end, and whose seats will soon be free. */
  long leaving() {
    return seats.stream().filter(seat -> seat.worker.death() != null).count();
  }

  /**
   * The worker that is missed least: the longest idle, and one without resident buffers before any
   * with them.
   */
  Optional<Seat> victim(boolean urgent, long now) {
    return seats.stream()
        .filter(
            seat ->
                seat.share != null
                    && seat.isIdle()
                    && now - seat.immovableUntilNanos >= 0
                    && (urgent || now - seat.sinceNanos > WARM_NANOS))
        .min(
            Comparator.<Seat, Boolean>comparing(seat -> seat.worker.occupant() != null)
                .thenComparingLong(seat -> seat.sinceNanos - now));
  }
}
