package io.clserve.server.contexts;

import io.clserve.server.formats.JsonInput;
import io.clserve.server.settings.Limits;
import io.clserve.shared.model.Problem;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a new context is asked to be.
 *
 * @param device null for the default
 * @param timeout how long one of its commands may run
 */
record OpenRequest(@Nullable String device, Duration timeout) {
  private static final List<String> FIELDS = List.of("version", "device", "timeoutMs");

  static OpenRequest parse(MemorySegment body, Limits limits) {
    return JsonInput.read(body, "body", in -> read(in, limits));
  }

  private static OpenRequest read(JsonInput in, Limits limits) {
    var given =
        new Object() {
          long version;
          @Nullable String device;
          long timeoutMs =
              Math.min(limits.defaultTimeout().toMillis(), limits.maxTimeout().toMillis());
        };
    in.fields(
        "body",
        FIELDS,
        name -> {
          switch (name) {
            case "version" -> given.version = in.whole(name, 1);
            case "device" -> given.device = in.name(name);
            default -> given.timeoutMs = in.whole(name, 1);
          }
        });
    if (given.version != Contexts.VERSION) {
      throw Problem.request(
          "version",
          "This server speaks version %d of the context protocol, which 'version' must name."
              .formatted(Contexts.VERSION));
    }
    if (given.timeoutMs > limits.maxTimeout().toMillis()) {
      throw Problem.tooLarge("'timeoutMs'", limits.maxTimeout().toMillis(), "ms", "max-timeout");
    }
    return new OpenRequest(given.device, Duration.ofMillis(given.timeoutMs));
  }
}
