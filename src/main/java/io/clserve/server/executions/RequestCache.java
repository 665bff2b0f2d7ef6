package io.clserve.server.executions;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.plans.Planner;
import io.clserve.server.requests.Body;
import io.clserve.server.requests.ExecutionParser;
import io.clserve.server.requests.RequestParser;
import io.clserve.server.settings.Limits;
import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Tenant;
import java.lang.foreign.MemorySegment;
import java.util.HashSet;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/**
 * Parses execution requests, and keeps the small ones over resident buffers with their plans, since
 * a client's loop sends those again and again. A buffer's device, size and type never change, so
 * the plan holds for as long as its buffers and programs are found.
 */
@Component
public final class RequestCache {
  private static final int MAX_JSON_BYTES = 16 << 10;
  private static final int MAX_HEAP_BYTES = 16 << 20;

  /** An estimate, for a request and its plan. */
  private static final int HEAP_BYTES_PER_JSON_BYTE = 64;

  /** A request, and where its plan comes from. */
  public record Parsed(ExecutionRequest request, @Nullable String label, BuiltPlan.Source plans) {}

  private record Key(Tenant tenant, String json) {}

  private record Entry(Parsed parsed, long programBytes) {}

  private final RequestParser requests;
  private final Limits limits;
  private final Cache<Key, Entry> entries =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(MAX_HEAP_BYTES)
          .<Key, Entry>weigher(
              (key, entry) ->
                  Math.clamp(
                      (long) HEAP_BYTES_PER_JSON_BYTE * key.json.length() + entry.programBytes,
                      0,
                      Integer.MAX_VALUE))
          .build();

  RequestCache(RequestParser requests, Settings settings) {
    this.requests = requests;
    this.limits = settings.limits();
  }

  public Parsed parse(Body body) throws InterruptedException {
    if (!body.isJson() || body.bytes().byteSize() > MAX_JSON_BYTES) {
      ExecutionParser fields = requests.read(body, () -> new ExecutionParser(limits));
      return new Parsed(fields.toRequest(), fields.label(), BuiltPlan.ANEW);
    }
    // A request refers to its text, so one that is kept needs a copy that outlives the body.
    byte[] json = body.bytes().toArray(JAVA_BYTE);
    var key = new Key(body.tenant(), new String(json, ISO_8859_1));
    Entry known = entries.getIfPresent(key);
    if (known != null) {
      return known.parsed;
    }
    ExecutionParser fields =
        requests.read(body, MemorySegment.ofArray(json), () -> new ExecutionParser(limits));
    ExecutionRequest request = fields.toRequest();
    String label = fields.label();
    return new Parsed(request, label, (_, maker) -> offer(key, request, label, maker.make(null)));
  }

  private BuiltPlan offer(
      Key key, ExecutionRequest request, @Nullable String label, BuiltPlan built) {
    if (built.plan().buffers().stream().anyMatch(bound -> bound.resident != null)
        && !hasStructs(built)) {
      BuiltPlan template = built.with(built.plan().copy());
      var parsed = new Parsed(request, label, (_, maker) -> maker.make(template));
      entries.put(key, new Entry(parsed, programBytes(built)));
    }
    return built;
  }

  /** Their values and descriptions can be far larger than the request's text. */
  private static boolean hasStructs(BuiltPlan built) {
    return built.plan().buffers().stream().anyMatch(bound -> bound.items() != null)
        || built.programs().values().stream().anyMatch(each -> each.build().takesStructs());
  }

  private static long programBytes(BuiltPlan built) {
    var seen = new HashSet<String>();
    long bytes = 0;
    for (Planner.Built each : built.programs().values()) {
      if (seen.add(each.program().id())) {
        bytes += each.program().source().chars() + each.build().heapBytes();
      }
    }
    return bytes;
  }
}
