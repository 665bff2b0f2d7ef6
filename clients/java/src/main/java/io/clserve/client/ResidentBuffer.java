package io.clserve.client;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A buffer that stays on a device. It is an argument like any other, and closing it frees it. */
public final class ResidentBuffer implements AutoCloseable {
  private final Transport transport;
  private final String id;
  private final String path;

  ResidentBuffer(Transport transport, String id) {
    this.transport = transport;
    this.id = id;
    this.path = Clserve.path("buffers", id);
  }

  /** Returns the server's name for it. */
  public String id() {
    return id;
  }

  /** Asks the server about it. */
  public BufferInfo describe() {
    return Json.as(transport.get(path), BufferInfo.class);
  }

  /** Returns all of its values. A buffer without a dtype gives bytes. */
  public Tensor read() {
    BufferInfo info = describe();
    return read(
        Tensor.allocate(dtypeOf(info), info.dtype() == null ? List.of(info.bytes()) : info.shape()),
        null);
  }

  /** Returns so many values, from an offset in values. */
  public Tensor read(long offset, int count) {
    BufferInfo info = describe();
    DType dtype = dtypeOf(info);
    Objects.checkFromIndexSize(offset, count, info.bytes() / dtype.bytes());
    Tensor part = Tensor.allocate(dtype, List.of((long) count));
    return count == 0
        ? part
        : read(
            part, "bytes=" + offset * dtype.bytes() + "-" + ((offset + count) * dtype.bytes() - 1));
  }

  private Tensor read(Tensor target, @Nullable String range) {
    var request = transport.request("GET", path + "/data", null, Transport.BYTES);
    transport.send(range == null ? request : request.header("Range", range), null, target);
    return target;
  }

  /**
   * Overwrites values, from an offset in values.
   *
   * @param values as {@link Tensor#of} takes them, in the buffer's own primitive type
   */
  public void write(long offset, Object values) {
    Tensor tensor = Tensor.of(values);
    DType dtype = describe().dtype();
    transport.send(
        "PUT",
        path + "/data?offset=" + Math.multiplyExact(offset, tensor.dtype().bytes()),
        TensorBody.ofBytes(dtype == null ? tensor : tensor.as(dtype)));
  }

  private static DType dtypeOf(BufferInfo info) {
    return requireNonNullElse(info.dtype(), DType.UINT8);
  }

  @JsonValue
  Map<String, Object> toJson() {
    return Values.buffer(id);
  }

  /** Frees it, unless it is gone already. */
  @Override
  public void close() {
    transport.free(path, "buffer-not-found", "buffer-lost");
  }

  @Override
  public String toString() {
    return id;
  }
}
