package io.clserve.client;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where a job stands.
 *
 * @param state {@code queued}, {@code running}, or how it ended
 * @param error the problem, if it failed
 * @param more the fields that have no component here
 */
public record JobStatus(
    String id,
    String state,
    Progress progress,
    @Nullable Map<String, Object> error,
    @JsonAnySetter Map<String, Object> more) {
  /** In steps, or in a sweep's variants. */
  public record Progress(long done, long total) {}

  /** Returns {@code execution}, {@code pipeline}, {@code check}, {@code sweep} or {@code call}. */
  public String kind() {
    return String.valueOf(more.get("kind"));
  }

  /** Returns its request's label, or null. */
  public @Nullable String label() {
    return (String) more.get("label");
  }

  /** Returns whether it is neither queued nor running. */
  public boolean hasEnded() {
    return !state.equals("queued") && !state.equals("running");
  }
}
