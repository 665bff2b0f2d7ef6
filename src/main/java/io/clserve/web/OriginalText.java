package io.clserve.web;

import io.clserve.model.Tenant;
import io.clserve.pool.Segment;
import io.clserve.pool.Staging;
import io.clserve.settings.Limits;
import java.lang.foreign.MemorySegment;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A copy of the JSON in a body. Parsing overwrites it, and a forward needs it as it came. */
final class OriginalText implements AutoCloseable {
  private static final int MAX_HEAP_BYTES = 256 << 10;

  private final List<MemorySegment> texts;
  private final @Nullable Segment room;
  private final MemorySegment copy;

  OriginalText(Body body, Tenant tenant, Staging staging, Limits limits)
      throws InterruptedException {
    texts =
        switch (body.kind()) {
          case SAFETENSORS -> List.of();
          case FORM ->
              body.parts().stream().filter(RequestForms::mayBeJson).map(body::bytes).toList();
          default -> List.of(body.bytes());
        };
    long bytes = texts.stream().mapToLong(MemorySegment::byteSize).sum();
    // From the budget for results, since the holder of a body must not wait for more of its own.
    room =
        bytes > MAX_HEAP_BYTES ? staging.results().take(tenant, bytes, limits.memoryWait()) : null;
    copy = room != null ? room.memory() : MemorySegment.ofArray(new byte[(int) bytes]);
    long at = 0;
    for (MemorySegment text : texts) {
      copy.asSlice(at).copyFrom(text);
      at += text.byteSize();
    }
  }

  void restore() {
    long at = 0;
    for (MemorySegment text : texts) {
      text.copyFrom(copy.asSlice(at, text.byteSize()));
      at += text.byteSize();
    }
  }

  @Override
  public void close() {
    if (room != null) {
      room.close();
    }
  }
}
