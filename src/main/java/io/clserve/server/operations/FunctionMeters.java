package io.clserve.server.operations;

import io.clserve.server.functions.CallEnded;
import io.clserve.server.functions.Catalog;
import io.clserve.server.functions.FolderWatcher;
import io.clserve.server.functions.FunctionId;
import io.clserve.shared.model.Code;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.context.event.EventListener;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;
import org.springframework.util.function.SingletonSupplier;

/** Counts and times calls, by function and version up to a bound on the series. */
@Component
final class FunctionMeters {
  private static final int MAX_VERSIONS = 128;

  private record Key(FunctionId id, int number) {}

  private final class Series {
    private final Tags tags;
    private final Timer time;
    private final Counter ok;
    private final Map<Code, Counter> failures = new ConcurrentHashMap<>();

    Series(String function, String version) {
      tags = Tags.of("function", function, "version", version);
      time =
          Timer.builder("clserve.function")
              .description("Time from a successful call's arrival until its result was ready")
              .tags(tags)
              .serviceLevelObjectives(ExecutionMeters.BUCKETS)
              .register(registry);
      ok = calls("ok");
      // From zero, so that a rate sees the first case of the usual failure.
      failures.put(Code.INVALID_ARGUMENT, calls(Code.INVALID_ARGUMENT.toString()));
    }

    private Counter calls(String outcome) {
      return Counter.builder("clserve.function.calls")
          .description("Calls of a function's version")
          .tags(tags)
          .tag("outcome", outcome)
          .register(registry);
    }

    void record(CallEnded call) {
      if (call.failure() == null) {
        ok.increment();
        time.record(call.total());
      } else {
        failures.computeIfAbsent(call.failure(), code -> calls(code.toString())).increment();
      }
    }

    void remove() {
      Stream.<Meter>concat(Stream.of(time, ok), failures.values().stream())
          .forEach(registry::remove);
    }
  }

  private final MeterRegistry registry;
  private final Catalog catalog;
  private final Map<Key, Series> byVersion = new ConcurrentHashMap<>();
  private final Supplier<Series> others = SingletonSupplier.of(() -> new Series("(other)", ""));

  FunctionMeters(MeterRegistry registry, Catalog catalog, FolderWatcher watcher) {
    this.registry = registry;
    this.catalog = catalog;
    Gauge.builder("clserve.function.files.broken", () -> watcher.faults().size())
        .description("Files in the folder of functions that cannot be loaded")
        .register(registry);
  }

  @EventListener
  void record(CallEnded call) {
    var key = new Key(call.version().id(), call.version().number());
    Series series = byVersion.get(key);
    (series != null ? series : add(key)).record(call);
  }

  private synchronized Series add(Key key) {
    if (byVersion.size() >= MAX_VERSIONS && !byVersion.containsKey(key)) {
      return others.get();
    }
    return byVersion.computeIfAbsent(
        key, _ -> new Series(key.id.toString(), Integer.toString(key.number)));
  }

  /** A deleted version keeps its counts until its room is needed. */
  @Scheduled(fixedDelay = 1000)
  synchronized void makeRoom() {
    if (byVersion.size() >= MAX_VERSIONS) {
      byVersion.forEach(
          (key, series) -> {
            if (!catalog.numbers(key.id.owner(), key.id).contains(key.number)) {
              byVersion.remove(key);
              series.remove();
            }
          });
    }
  }
}
