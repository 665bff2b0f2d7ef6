package io.clserve.server.operations;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.clserve.server.formats.JsonOutput;
import io.clserve.server.formats.Safetensors;
import io.clserve.server.requests.Body;
import io.clserve.shared.protocol.Bytes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Map;

/** A request of the {@link WarmUp}. */
record WarmUpCall(Body.Kind kind, Bytes body) {
  private static final String SOURCE =
      "kernel void saxpy(float a, global const float* x, global float* y) { size_t i ="
          + " get_global_id(0); y[i] += a * x[i]; }";

  private static final String LAUNCH =
      """
      {"source": "%s", "global": 1024, "args": {"a": 2, "y": {"length": 1024}}}\
      """
          .formatted(SOURCE);

  private static final String LOOP =
      """
      {"source": "%s", "let": {"n": "len(x)"}, "buffers": {"x": [1, 2.5, 3], "y": {"length": "n"}},
       "steps": [{"for": "t", "to": 2, "steps": [{"global": "n", "args": {"a": "t + 1", "x": {"buffer": "x"}, "y": {"buffer": "y"}}}]}]}\
      """
          .formatted(SOURCE);

  /** Most are small calls, since for those the server's own time counts most. */
  static List<WarmUpCall> mix() {
    var small = new WarmUpCall(Body.Kind.SAFETENSORS, new Bytes(safetensors()));
    return List.of(
        small, small, small, new WarmUpCall(Body.Kind.JSON, new Bytes(LOOP.getBytes(UTF_8))));
  }

  private static byte[] safetensors() {
    int dataBytes = 1024 * Float.BYTES;
    byte[] header =
        JsonOutput.MAPPER.writeValueAsBytes(
            Map.of(
                Safetensors.METADATA,
                Map.of("request", LAUNCH),
                "x",
                Map.of(
                    "dtype",
                    "F32",
                    "shape",
                    List.of(1024),
                    "data_offsets",
                    List.of(0, dataBytes))));
    return ByteBuffer.allocate(Long.BYTES + header.length + dataBytes)
        .order(ByteOrder.LITTLE_ENDIAN)
        .putLong(header.length)
        .put(header)
        .array();
  }
}
