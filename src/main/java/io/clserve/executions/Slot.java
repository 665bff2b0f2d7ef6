package io.clserve.executions;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.clserve.buffers.ResidentBuffer;
import io.clserve.formats.Fitted;
import io.clserve.formats.Fitting;
import io.clserve.formats.ImageFitting;
import io.clserve.formats.Layout;
import io.clserve.formats.Value;
import io.clserve.model.DType;
import io.clserve.model.ElementType;
import io.clserve.model.ImageFormat;
import io.clserve.model.ImageKind;
import io.clserve.model.Problem;
import io.clserve.model.Shape;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A buffer or image of one execution. Its type comes from the first parameter that it is bound to.
 */
final class Slot {
  final String name;
  final int index;
  final Value value;
  final @Nullable ResidentBuffer resident;
  private final Set<Value> references = new HashSet<>();
  private @Nullable Fitted fitted;
  private @Nullable Layout layout;
  private @Nullable ImageFormat image;
  private boolean untyped;
  private @Nullable DType firstReadAs;
  private boolean alwaysThreeWide = true;
  boolean written;

  Slot(String name, int index, Value value, @Nullable ResidentBuffer resident) {
    this.name = name;
    this.index = index;
    this.value = value;
    this.resident = resident;
    this.layout = resident == null ? null : resident.layout();
    this.untyped = resident == null ? value.isUntyped() : layout == null;
  }

  /** Notes a value that names it, and may say what it holds. */
  Slot referredToBy(Value reference) {
    references.add(reference);
    return this;
  }

  void bindBuffer(
      String argument, ElementType element, boolean declared, Consumer<String> warnings) {
    fit(argument, element, declared, warnings);
    references.forEach(reference -> requireAsStated(argument, element, reference));
  }

  private void requireAsStated(String argument, ElementType element, Value reference) {
    DType dtype = reference.dtype();
    if (dtype != null) {
      requireType(argument, element, dtype);
    }
    Shape shape = reference.shape();
    int scalarBytes = requireNonNullElse(dtype, layout().dtype()).bytes();
    if ((dtype != null && !untyped && dtype != layout().dtype())
        || (shape != null
            && shape.count() != layout().shape().count()
            && shape.count() * scalarBytes != bytes())
        || (reference.length() != null
            && reference.length() != bytes() / Math.max(1, element.bytes()))
        || (reference.bytes() != null && reference.bytes() != bytes())) {
      throw Problem.argument(
          argument,
          "states a type or size that %s does not have: it holds %d bytes, as %s of shape %s. A buffer is passed whole and unconverted, so give 'buffer' alone."
              .formatted(Problem.quote(name), bytes(), layout().dtype(), layout().shape()));
    }
  }

  private void fit(
      String argument, ElementType element, boolean declared, Consumer<String> warnings) {
    if (image != null) {
      throw Problem.argument(
          argument,
          "expects a buffer, but %s is bound as an image elsewhere."
              .formatted(Problem.quote(name)));
    }
    alwaysThreeWide &= element.width() == 3;
    firstReadAs = firstReadAs == null ? element.dtype() : firstReadAs;
    if (resident == null && fitted == null) {
      fitted = new Fitting(name, value, element).buffer(warnings);
      layout = fitted.layout();
      untyped |= element.dtype() == null && value.statedType() == null;
      if (declared && value.content() == null && value.dtype() != null) {
        requireType(argument, element, value.dtype());
      }
      return;
    }
    Layout held = layout;
    if (held != null && !untyped && element.dtype() != null) {
      requireType(argument, element, held.dtype());
      if (element.width() == 3
          ? !held.holdsPaddedVectors()
          : held.padded() && element.width() != 4) {
        throw Problem.argument(
            argument,
            element.width() == 3
                ? "expects %s, which takes four slots each, but %s has the shape %s. Give it a last axis of 4."
                    .formatted(element.name(), Problem.quote(name), held.shape())
                : "expects %s, but %s holds three-wide vectors with their padding."
                    .formatted(element.name(), Problem.quote(name)));
      }
    }
    Fitting.requireItems(argument, element, itemBytes());
    Fitting.requireWholeElements(argument, element, bytes());
    if (held == null) {
      layout = Layout.ofBytes(element, bytes());
    }
  }

  /** An array parameter takes its data unconverted, as a struct does. */
  void holdsRowsOf(String argument, DType dtype) {
    if (!untyped) {
      requireType(argument, ElementType.of(dtype, 1), layout().dtype());
    }
  }

  private void requireType(String argument, ElementType element, DType held) {
    if (element.dtype() != null && element.dtype() != held) {
      throw Problem.argument(
          argument,
          "expects a buffer of %s (%s), but %s holds %s. Its bytes are never read as another type; change its dtype or the kernel."
              .formatted(element.name(), element.dtype(), Problem.quote(name), held));
    }
  }

  ImageFormat bindImage(String argument, ImageKind kind, Consumer<String> warnings) {
    if (resident == null && fitted == null) {
      ImageFitting.Image fit = ImageFitting.fit(name, value, kind, warnings);
      image = fit.format();
      fitted = fit.pixels();
      layout = fitted.layout();
    }
    if (image == null || image.kind() != kind) {
      throw Problem.argument(
          argument,
          "expects an %s, but %s is %s."
              .formatted(
                  kind, Problem.quote(name), image == null ? "a buffer" : "an " + image.kind()));
    }
    return image;
  }

  /** Gives a buffer that no kernel takes the type that it states. */
  void settle(Consumer<String> warnings) {
    if (layout == null) {
      DType stated = value.statedType();
      if (stated == null && !untyped) {
        throw Problem.argument(
            name,
            "is bound to no kernel's parameter, so its type is not known. Use it in a step, give it"
                + " a 'dtype', or remove it.");
      }
      bindBuffer(
          name,
          stated == null || resident != null
              ? ElementType.named("void")
              : ElementType.of(stated, 1),
          true,
          warnings);
    }
  }

  long bytes() {
    return resident != null ? resident.bytes() : layout().bytes();
  }

  Layout layout() {
    return requireNonNull(layout);
  }

  Layout layoutWithoutPadding() {
    Layout held = layout();
    return alwaysThreeWide
            && firstReadAs == held.dtype()
            && !held.padded()
            && held.holdsPaddedVectors()
        ? new Layout(held.dtype(), held.shape().withLast(3), true)
        : held;
  }

  /** Whether its layout is only a way to show bytes that have no type. */
  boolean isPlainBytes() {
    return untyped && layout().dtype() == DType.UINT8;
  }

  /** The type of its scalars, unless nothing says what its bytes are. */
  @Nullable DType scalarType() {
    if (!isPlainBytes()) {
      return layout().dtype();
    }
    DType dtype = firstReadAs;
    for (Value reference : references) {
      dtype = dtype == null ? reference.dtype() : dtype;
    }
    if (dtype != null) {
      Fitting.requireWholeElements(name, ElementType.of(dtype, 1), bytes());
    }
    return dtype;
  }

  /** The size of one struct, if its data came as structs, or else 0. */
  long itemBytes() {
    return resident != null ? resident.itemBytes() : value.itemBytes();
  }

  /** Its data, or null if it is resident. */
  @Nullable Fitted fitted() {
    return fitted;
  }

  @Nullable ImageFormat image() {
    return image;
  }
}
