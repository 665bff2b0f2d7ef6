package io.clserve.web;

import io.clserve.settings.Limits;
import java.io.IOException;
import java.net.SocketTimeoutException;

/** Ends a transfer that is too slow, since it holds shared memory meanwhile. */
final class Pace {
  private final long startNanos = System.nanoTime();
  private final Limits limits;

  Pace(Limits limits) {
    this.limits = limits;
  }

  void check(long bytesSoFar) throws IOException {
    long rate = limits.minTransferRate().toBytes();
    if ((System.nanoTime() - startNanos - limits.transferGrace().toNanos()) / 1e9 * rate
        > bytesSoFar) {
      throw new SocketTimeoutException(
          "it moved slower than %d bytes a second (clserve.limits.min-transfer-rate)"
              .formatted(rate));
    }
  }
}
