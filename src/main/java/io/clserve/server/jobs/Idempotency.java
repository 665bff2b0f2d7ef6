package io.clserve.server.jobs;

import static java.util.Objects.requireNonNullElse;

import io.clserve.server.requests.Body;
import io.clserve.shared.model.Hashes;
import io.clserve.shared.model.Problem;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What tells a repeated submission from a new one. Both are hashes, so no caller's key is stored.
 *
 * @param key stands for the Idempotency-Key, and for the call key that sent it, if one did
 * @param request stands for the route and the body
 */
public record Idempotency(String key, String request) {
  public static final String HEADER = "Idempotency-Key";
  private static final int MAX_CHARS = 255;

  public static Idempotency of(String key, @Nullable String callKey, String path, Body body) {
    if (key.isEmpty() || key.length() > MAX_CHARS) {
      throw Problem.request(
          HEADER,
          "An %s has 1 to %d characters, but this one has %d."
              .formatted(HEADER, MAX_CHARS, key.length()));
    }
    // A form's body holds only its parts' contents, so its boundary makes no difference.
    var request = new ArrayList<>(List.of(path, Hashes.of(body.bytes())));
    for (Body.Part part : body.parts()) {
      request.addAll(
          List.of(part.name(), String.valueOf(part.fileName()), Long.toString(part.size())));
    }
    return new Idempotency(
        Hashes.of(List.of(key, requireNonNullElse(callKey, ""))), Hashes.of(request));
  }
}
