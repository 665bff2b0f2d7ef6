package io.clserve.server.formats;

import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Shape;
import java.util.function.Consumer;

/** Warns of an array of numbers whose rows do not line up with the structs that a kernel reads. */
final class StructRows {
  private StructRows() {}

  /** Some of the last axes must make whole structs. */
  static void check(String name, ElementType struct, Layout layout, Consumer<String> warnings) {
    Shape shape = layout.shape();
    if (shape.rank() < 2 || shape.count() == 0 || layout.padded() || struct.members().isEmpty()) {
      return;
    }
    long scalars = StructScalar.count(struct);
    long rowBytes = shape.last() * layout.dtype().bytes();
    if (shape.last() == scalars && rowBytes < struct.bytes()) {
      warnings.accept(
          "Argument %s has rows of %d values, one for each of %s, but lacks the padding that makes that %d bytes. Add it, or send the structs by their fields. %s"
              .formatted(
                  Problem.quote(name),
                  scalars,
                  struct.name(),
                  struct.bytes(),
                  StructCheck.describe(struct)));
      return;
    }
    long bytes = layout.dtype().bytes();
    for (long axis : shape.axes().reversed()) {
      bytes *= axis;
      if (bytes == struct.bytes()) {
        return;
      }
    }
    if (rowBytes % struct.bytes() != 0) {
      warnings.accept(
          "Argument %s has rows of %d bytes, but a %s takes %d, so structs run across rows."
              .formatted(Problem.quote(name), rowBytes, struct.name(), struct.bytes()));
    }
  }
}
