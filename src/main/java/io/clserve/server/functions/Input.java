package io.clserve.server.functions;

import static java.util.Objects.requireNonNullElseGet;

import io.clserve.server.buffers.Buffers;
import io.clserve.server.buffers.ResidentBuffer;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.Content;
import io.clserve.server.formats.ImageMatcher;
import io.clserve.server.formats.Layout;
import io.clserve.server.formats.Outlines;
import io.clserve.server.formats.TypeMatcher;
import io.clserve.server.plans.Signature;
import io.clserve.shared.model.DType;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.ImageKind;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Shape;
import io.clserve.shared.protocol.Bytes;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * An input of a function that has been built.
 *
 * @param rule what the contract says of it
 * @param entry how the kernels take it
 */
record Input(String name, FunctionContract.InputRule rule, Signature.Entry entry) {
  /** The type that its callers send, or null if any will do. */
  @Nullable DType dtype() {
    DType stated = rule.dtype() != null ? rule.dtype() : entry.value().dtype();
    return stated != null ? stated : element().dtype();
  }

  private ElementType element() {
    return requireNonNullElseGet(entry.element(), () -> ElementType.named("void"));
  }

  /** What a plan may depend on: a by-value argument's bytes, and of all else only its form. */
  ArgumentValue outline(ArgumentValue given) {
    if (given.isNull() || !given.expressions().isEmpty()) {
      throw Problem.argument(
          name, "is an input, which takes data or a resident buffer: no null, expression or view.");
    }
    if (given.buffer() != null && !Buffers.isId(given.buffer())) {
      throw Problem.argument(
          name,
          "names the buffer %s, which is no resident buffer's id."
              .formatted(Problem.quote(given.buffer())));
    }
    Content content = given.content();
    requireType(
        content instanceof Content.Picture && rule.dtype() == null ? null : given.statedType());
    if (content == null) {
      return given;
    }
    DType dtype =
        given.statedType() == null && given.items() == null ? rule.dtype() : given.dtype();
    return given.withContent(
        entry.kind() == Signature.Kind.VALUE ? content : Outlines.of(content), dtype);
  }

  private void requireType(@Nullable DType given) {
    DType wanted = dtype();
    if (given != null && wanted != null && given != wanted) {
      throw Problem.argument(
          name,
          "must have the dtype %s, but has the dtype %s. Convert it first."
              .formatted(wanted, given));
    }
  }

  /** The bytes of a by-value argument. */
  Bytes bytes(ArgumentValue given) {
    return new Bytes(FunctionContract.single(name, given, element()));
  }

  /** The shape that its rule is held against. It counts scalars, or whole structs. */
  Shape shape(ArgumentValue given, Function<String, ResidentBuffer> residents) {
    Layout layout;
    if (given.buffer() != null) {
      ResidentBuffer resident = residents.apply(given.buffer());
      Layout held = resident.layout();
      requireType(held == null ? null : held.dtype());
      layout = held != null ? held : Layout.ofBytes(element(), resident.bytes());
      if (given.shape() != null) {
        return given.shape();
      }
    } else if (entry.kind() == Signature.Kind.VALUE) {
      return element().width() == 1 ? Shape.SCALAR : Shape.of(element().width());
    } else if (entry.kind() == Signature.Kind.IMAGE) {
      layout = ImageMatcher.fit(name, described(given), imageKind(), _ -> {}).pixels().layout();
    } else {
      layout = new TypeMatcher(name, described(given), element()).buffer(_ -> {}).layout();
    }
    return isStruct() ? inStructs(given, layout) : layout.shape();
  }

  private Shape inStructs(ArgumentValue given, Layout layout) {
    if (given.content() instanceof Content.Structs structs) {
      return structs.shape();
    }
    if (given.items() != null) {
      return given.items().shape();
    }
    // The last axes may be those of one struct's scalars.
    List<Long> axes = layout.shape().axes();
    long bytes = layout.dtype().bytes();
    for (int rank = axes.size() - 1; rank > 0; rank--) {
      bytes *= axes.get(rank);
      if (bytes == element().bytes()) {
        return new Shape(axes.subList(0, rank));
      }
    }
    return Shape.of(layout.bytes() / element().bytes());
  }

  /** With the dtype and settings that the execution gives it, but not its sizes. */
  private ArgumentValue described(ArgumentValue given) {
    ArgumentValue own = entry.value();
    return given.content() == null
        ? given
        : new ArgumentValue(null, own.dtype(), null, null, null, null, false, own.settings())
            .with(name, given);
  }

  private boolean isStruct() {
    return element().dtype() == null
        && element().bytes() > 0
        && entry.kind() != Signature.Kind.IMAGE;
  }

  private ImageKind imageKind() {
    return Arrays.stream(ImageKind.values())
        .filter(kind -> kind.toString().equals(element().name()))
        .findFirst()
        .orElseThrow(
            () ->
                Problem.argument(
                    name, "is an %s, which is not supported.".formatted(element().name())));
  }

  /** An outline to try a plan with. */
  ArgumentValue sample(ToLongFunction<String> sizeOf) {
    List<FunctionContract.Axis> axes = rule.shape();
    Shape shape;
    if (entry.kind() == Signature.Kind.VALUE) {
      return ArgumentValue.of(Outlines.ofBytes(element().bytes()));
    } else if (axes != null) {
      shape =
          new Shape(
              axes.stream()
                  .map(axis -> axis.name() == null ? axis.size() : sizeOf.applyAsLong(axis.name()))
                  .toList());
    } else {
      shape = Shape.of(sizeOf.applyAsLong(name) * element().width());
    }
    return isStruct() && dtype() == null
        ? ArgumentValue.of(Outlines.ofBytes(shape.count() * element().bytes()))
        : ArgumentValue.of(Outlines.ofNumbers(shape))
            .withContent(Outlines.ofNumbers(shape), rule.dtype());
  }

  FunctionDescription.Tensor describe() {
    List<FunctionContract.Axis> axes = rule.shape();
    return new FunctionDescription.Tensor(
        dtype(),
        axes == null
            ? null
            : axes.stream()
                .<Object>map(axis -> axis.name() != null ? axis.name() : axis.size())
                .toList(),
        rule.description());
  }
}
