package io.clserve.worker;

import io.clserve.shared.expressions.Evaluator;
import io.clserve.shared.expressions.ExpressionException;
import io.clserve.shared.expressions.Scope;
import io.clserve.shared.model.Problem;
import io.clserve.shared.protocol.View;
import org.jspecify.annotations.Nullable;

/** Evaluates a {@link View} to a range of bytes, and holds that against its buffer. */
final class Region {
  private final View view;
  private final StorageTable storage;
  private final @Nullable Evaluator offset;
  private final @Nullable Evaluator length;

  Region(View view, StorageTable storage, Scope variables) {
    this.view = view;
    this.storage = storage;
    this.offset = view.offset() == null ? null : view.offset().bind(variables);
    this.length = view.length() == null ? null : view.length().bind(variables);
  }

  /** Whether it is the same range, of a buffer of the same size, in every round. */
  boolean isConstant() {
    return view.isConstant() && storage.keepsItsSize(view.storage());
  }

  /** Whether it has an offset and no length, so that the other side of a copy can give that. */
  boolean isOpenEnded() {
    return offset != null && length == null;
  }

  Stored buffer() {
    return storage.at(view.storage());
  }

  long offsetBytes() {
    long elements = offset == null ? 0 : size(offset);
    if (elements > capacity()) {
      throw problem(
          "starts at element %d of %s, which has only %d."
              .formatted(elements, Problem.quote(view.buffer()), capacity()));
    }
    return elements * view.elementBytes();
  }

  long bytes(long offsetBytes) {
    return length == null ? buffer().bytes() - offsetBytes : fitted(offsetBytes, size(length));
  }

  /** Refuses a range that another side has chosen, unless it is whole elements of the buffer. */
  void requireRoom(long offsetBytes, long bytes) {
    var _ = fitted(offsetBytes, Math.ceilDiv(bytes, view.elementBytes()));
  }

  private long fitted(long offsetBytes, long elements) {
    long first = offsetBytes / view.elementBytes();
    if (elements > capacity() - first) {
      throw problem(
          "has the offset %d and the length %d, but %s has only %d elements."
              .formatted(first, elements, Problem.quote(view.buffer()), capacity()));
    }
    return elements * view.elementBytes();
  }

  /** A kernel's argument is a sub-buffer, which OpenCL allows only at the device's alignment. */
  void requireAligned(long offsetBytes, long alignment) {
    if (offsetBytes % alignment != 0) {
      long common = Math.min(alignment, Long.lowestOneBit(view.elementBytes()));
      throw problem(
          "starts at element %d (byte %d) of %s, but this device needs an alignment of %d bytes for a kernel's view. Make 'offset' a multiple of %d, or pass the whole buffer and the offset as a scalar."
              .formatted(
                  offsetBytes / view.elementBytes(),
                  offsetBytes,
                  Problem.quote(view.buffer()),
                  alignment,
                  alignment / common));
    }
  }

  String describe(long bytes) {
    return "%d elements (%d bytes) of %s"
        .formatted(bytes / view.elementBytes(), bytes, Problem.quote(view.buffer()));
  }

  private long capacity() {
    return buffer().bytes() / view.elementBytes();
  }

  private long size(Evaluator evaluator) {
    try {
      return evaluator.size();
    } catch (ExpressionException e) {
      throw e.inArgument(view.argument());
    }
  }

  Problem problem(String complaint) {
    return Problem.argument(view.argument(), complaint);
  }
}
