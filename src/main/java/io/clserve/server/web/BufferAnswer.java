package io.clserve.server.web;

import static com.fasterxml.jackson.annotation.JsonInclude.Include.NON_NULL;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.clserve.server.buffers.ResidentBuffer;
import io.clserve.server.formats.Layout;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a caller is told of a resident buffer. One that is only bytes has no dtype and no shape.
 *
 * @param warnings only in the answer that creates it
 */
record BufferAnswer(
    String id,
    String device,
    long bytes,
    @Nullable String dtype,
    @Nullable List<Long> shape,
    boolean restorable,
    String expiresAt,
    @JsonInclude(NON_NULL) @Nullable List<String> warnings) {
  static BufferAnswer of(ResidentBuffer buffer) {
    return of(buffer, null);
  }

  static BufferAnswer of(ResidentBuffer buffer, @Nullable List<String> warnings) {
    Layout layout = buffer.layout();
    return new BufferAnswer(
        buffer.id(),
        buffer.device().id(),
        buffer.bytes(),
        layout == null ? null : layout.dtype().toString(),
        layout == null ? null : layout.shape().axes(),
        buffer.contents().isRestorable(),
        buffer.expiresAt().toString(),
        warnings);
  }
}
