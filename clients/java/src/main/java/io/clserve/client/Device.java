package io.clserve.client;

import com.fasterxml.jackson.annotation.JsonAnySetter;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A device of the server.
 *
 * @param reason why it is not usable
 * @param more the fields that have no component here
 */
public record Device(
    String id,
    String type,
    String name,
    String version,
    boolean usable,
    @Nullable String reason,
    @JsonAnySetter Map<String, Object> more) {}
