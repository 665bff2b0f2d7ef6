package io.clserve.server.contexts;

import io.clserve.server.formats.JsonOutput;
import io.clserve.server.memory.SegmentRange;
import io.clserve.shared.protocol.ContextReply;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.LinkedHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The answer to a batch.
 *
 * @param data that of its reads, or null if there is none
 */
public record BatchResult(ContextReply.Finished finished, @Nullable SegmentRange data)
    implements AutoCloseable {
  /** The length of the JSON, and the JSON, which leaves out what is empty. */
  public byte[] head() {
    var fields = new LinkedHashMap<String, Object>();
    if (!finished.failures().isEmpty()) {
      fields.put("failures", finished.failures());
    }
    if (!finished.times().isEmpty()) {
      fields.put("times", finished.times());
    }
    if (!finished.stdout().isEmpty()) {
      fields.put("stdout", finished.stdout());
    }
    if (finished.stdoutCut()) {
      fields.put("stdoutCut", true);
    }
    byte[] json = JsonOutput.MAPPER.writeValueAsBytes(fields);
    return ByteBuffer.allocate(Long.BYTES + json.length)
        .order(ByteOrder.LITTLE_ENDIAN)
        .putLong(json.length)
        .put(json)
        .array();
  }

  @Override
  public void close() {
    if (data != null) {
      data.segment().close();
    }
  }
}
