package io.clserve.server.functions;

import io.clserve.server.buffers.Buffers;
import io.clserve.server.buffers.ResidentBuffer;
import io.clserve.server.devices.Device;
import io.clserve.server.formats.Conversion;
import io.clserve.server.plans.BoundBuffer;
import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/**
 * Keeps the data of versions on the devices, for each tenant that calls them. It lies in resident
 * buffers whose ids are given to nobody, so no request can read, change or delete it.
 */
@Component
final class Constants {
  /** Smaller data costs less to send along than to keep a tenant's calls in one worker. */
  private static final long MAX_SENT_BYTES = 4096;

  private record Key(
      FunctionVersion function, Tenant tenant, Device device, String name, long bytes) {}

  /** One call's hold on a buffer. */
  record Use(ResidentBuffer buffer, Runnable release) implements AutoCloseable {
    @Override
    public void close() {
      release.run();
    }
  }

  private static final class Constant {
    final ReentrantLock loading = new ReentrantLock();
    final List<String> warnings = new ArrayList<>(0);
    final AtomicInteger uses = new AtomicInteger();
    volatile @Nullable ResidentBuffer buffer;
    volatile long lastUseNanos = System.nanoTime();

    Constant hold() {
      uses.incrementAndGet();
      return this;
    }

    void release() {
      lastUseNanos = System.nanoTime();
      uses.decrementAndGet();
    }
  }

  private final Buffers buffers;
  private final Duration idle;
  private final Map<Key, Constant> all = new ConcurrentHashMap<>();

  Constants(Buffers buffers, Settings settings) {
    this.buffers = buffers;
    this.idle = settings.limits().bufferIdle();
  }

  /** Null if the buffer has no data, or must travel with the call. */
  @Nullable Use use(
      FunctionVersion function,
      Tenant tenant,
      Device device,
      BoundBuffer bound,
      Consumer<String> warnings)
      throws InterruptedException {
    Conversion data = bound.conversion();
    if (data == null
        || data.isZeros()
        || bound.image() != null
        || bound.bytes() <= MAX_SENT_BYTES) {
      return null;
    }
    Constant constant =
        all.compute(
            new Key(function, tenant, device, bound.name, bound.bytes()),
            (_, known) -> (known != null ? known : new Constant()).hold());
    Use use = null;
    constant.loading.lock();
    try {
      ResidentBuffer buffer = constant.buffer;
      if (buffer == null) {
        buffer = buffers.reserveWith(tenant, device, data, constant.warnings::add);
        constant.buffer = buffer;
      }
      constant.warnings.forEach(warnings);
      use = new Use(buffer, constant::release);
    } catch (Problem problem) {
      if (problem.code() != Code.QUOTA_EXCEEDED) {
        throw problem;
      }
      warnings.accept(
          "The function's data '%s' was uploaded for this call, since it cannot stay on the device. %s"
              .formatted(bound.name, problem.detail()));
    } finally {
      constant.loading.unlock();
      if (use == null) {
        constant.release();
      }
    }
    return use;
  }

  @Scheduled(fixedDelay = 1000)
  void releaseUnused() {
    all.keySet()
        .forEach(
            each ->
                all.computeIfPresent(
                    each,
                    (key, constant) -> {
                      if (constant.uses.get() > 0
                          || (!key.function.isRetired()
                              && System.nanoTime() - constant.lastUseNanos < idle.toNanos())) {
                        return constant;
                      }
                      Optional.ofNullable(constant.buffer).ifPresent(buffers::release);
                      return null;
                    }));
  }
}
