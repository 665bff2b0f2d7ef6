package io.clserve.server.pool;

import java.util.HashMap;
import java.util.Map;

/**
 * Which of a tenant's launches have lately been short and printed nothing, and so are likely to
 * succeed in a pack. A wrong guess costs only time. Guarded by the pool's lock.
 */
final class ShortLaunches {
  private static final int MAX_KNOWN = 256;

  /** So many good runs in a row make a launch short. */
  private static final int STREAK = 8;

  /** A pack that fails can cost a worker, so its launches then need this many. */
  private static final int PENALTY = 1000;

  /** How many more good runs each one needs. */
  private final Map<Integer, Integer> lacking = new HashMap<>();

  boolean contains(SmallLaunch launch) {
    return lacking.getOrDefault(launch.key(), STREAK) == 0;
  }

  void note(SmallLaunch launch, boolean wasGood) {
    int before = lacking.getOrDefault(launch.key(), STREAK);
    if (!wasGood || before > 0) {
      put(launch, wasGood ? before - 1 : Math.max(before, STREAK));
    }
  }

  void penalise(SmallLaunch launch) {
    put(launch, PENALTY);
  }

  private void put(SmallLaunch launch, int runs) {
    if (lacking.size() > MAX_KNOWN) {
      // Penalties are the last to be forgotten.
      boolean madeRoom = lacking.values().removeIf(each -> each <= STREAK);
      if (!madeRoom) {
        lacking.clear();
      }
    }
    lacking.put(launch.key(), runs);
  }
}
