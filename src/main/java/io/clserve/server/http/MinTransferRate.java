package io.clserve.server.http;

import io.clserve.server.settings.Limits;
import java.io.IOException;
import java.net.SocketTimeoutException;

/** Ends a transfer that is too slow, since it holds shared memory meanwhile. */
public final class MinTransferRate {
  private final long startNanos = System.nanoTime();
  private final Limits limits;

  public MinTransferRate(Limits limits) {
    this.limits = limits;
  }

  public void check(long bytesSoFar) throws IOException {
    long rate = limits.minTransferRate().toBytes();
    if ((System.nanoTime() - startNanos - limits.transferGrace().toNanos()) / 1e9 * rate
        > bytesSoFar) {
      throw new SocketTimeoutException(
          "it moved slower than %d bytes a second (clserve.limits.min-transfer-rate)"
              .formatted(rate));
    }
  }
}
