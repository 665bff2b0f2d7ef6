package io.clserve.server.plans;

import static java.util.Objects.requireNonNullElse;

import io.clserve.server.devices.Device;
import io.clserve.shared.expressions.Evaluator;
import io.clserve.shared.expressions.Expression;
import io.clserve.shared.model.DType;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.Problem;
import io.clserve.shared.protocol.Argument;
import io.clserve.shared.protocol.Bytes;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.LoopRange;
import io.clserve.shared.protocol.Operation;
import io.clserve.shared.protocol.View;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/** Binds the steps that launch no kernel. The launches have given the buffers their types. */
final class StepBinder {
  private final BufferTable table;
  private final Declarations declared;
  private final RequestNames names;
  private final Consumer<String> warnings;

  StepBinder(
      BufferTable table, Declarations declared, RequestNames names, Consumer<String> warnings) {
    this.table = table;
    this.declared = declared;
    this.names = names;
    this.warnings = warnings;
  }

  Operation bind(Step step, int index) throws InterruptedException {
    var scope = new StepScope(names, index);
    return switch (step) {
      case Step.Launch _ -> throw new IllegalArgumentException("A launch has its own binder");
      case Step.Fill fill -> fill(fill, scope);
      case Step.Copy copy -> copy(copy, scope);
      case Step.Swap swap -> swap(swap);
      case Step.For loop ->
          new Operation.For(
              loop.variable(),
              scope.field("from", loop.from(), Evaluator::whole),
              scope.field("to", loop.to(), Evaluator::whole),
              scope.field("by", loop.by(), LoopRange::step),
              loop.length());
      case Step.While loop ->
          new Operation.While(
              condition(loop.buffer()),
              scope.field("max", loop.max(), Evaluator::size),
              loop.length());
    };
  }

  private Operation fill(Step.Fill fill, StepScope scope) throws InterruptedException {
    String name = fill.target().buffer();
    BoundBuffer bound = plainBuffer("fill", name);
    bound.written = true;
    DType dtype = bound.scalarType();
    Argument value =
        scope.scalar(
            "value",
            fill.value(),
            ElementType.of(requireNonNullElse(dtype, DType.UINT8), 1),
            warnings);
    if (dtype == null
        && !(value instanceof Argument.ByValue(Bytes pattern) && pattern.array()[0] == 0)) {
      throw Problem.argument(
          name, "has no type, so it can only be filled with 0. Give it a 'dtype'.");
    }
    return new Operation.Fill(view(fill.target(), bound, scope), value);
  }

  private Operation copy(Step.Copy copy, StepScope scope) {
    BoundBuffer from = plainBuffer("copy", copy.from().buffer());
    BoundBuffer to = plainBuffer("to", copy.to().buffer());
    to.written = true;
    requireSameType("copy", from, to);
    return new Operation.Copy(view(copy.from(), from, scope), view(copy.to(), to, scope));
  }

  private View view(Step.Range range, BoundBuffer bound, StepScope scope) {
    Expression offset = range.offset();
    Expression length = range.length();
    DType dtype = bound.scalarType();
    long elementBytes =
        offset == null && length == null
            ? 0
            : DataSizes.elementBytes(declared.element(bound.name), bound.layout());
    return new View(
        bound.index,
        range.buffer(),
        range.buffer(),
        Math.max(elementBytes, dtype == null ? 1 : dtype.bytes()),
        offset == null ? null : scope.field("offset", offset, Evaluator::size),
        length == null ? null : scope.field("length", length, Evaluator::size));
  }

  private Operation swap(Step.Swap swap) {
    BoundBuffer first = swappable(swap.first());
    BoundBuffer second = swappable(swap.second());
    if (!Objects.equals(first.image(), second.image())) {
      throw Problem.argument(
          swap.second(),
          "cannot be swapped with %s. Both must be buffers, or images of one size and format."
              .formatted(Problem.quote(swap.first())));
    }
    requireSameType("swap", first, second);
    return new Operation.Swap(first.index, second.index);
  }

  private BoundBuffer swappable(String name) {
    BoundBuffer bound = table.referenced(name, name);
    settle(bound);
    return bound;
  }

  private void requireSameType(String field, BoundBuffer first, BoundBuffer second) {
    if (!haveOneType(first, second)) {
      throw Problem.argument(
          second.name,
          "holds %s, but %s holds %s, and '%s' converts nothing. Give both one type."
              .formatted(typeOf(second), Problem.quote(first.name), typeOf(first), field));
    }
  }

  /** Bytes that nothing gives a type fit any. */
  private boolean haveOneType(BoundBuffer first, BoundBuffer second) {
    if (first.scalarType() != null && second.scalarType() != null) {
      return first.scalarType() == second.scalarType()
          && (!first.layout().padded() || second.layout().holdsPaddedVectors())
          && (!second.layout().padded() || first.layout().holdsPaddedVectors());
    }
    ElementType one = declared.element(first.name);
    ElementType other = declared.element(second.name);
    if (one == null || other == null || one.bytes() == 0 || other.bytes() == 0) {
      return true;
    }
    return (one.isStruct() && other.isStruct())
        ? one.bytes() == other.bytes() && one.members().equals(other.members())
        : one.dtype() == other.dtype();
  }

  private String typeOf(BoundBuffer bound) {
    ElementType element = declared.element(bound.name);
    return bound.scalarType() == null && element != null
        ? element.name()
        : bound.scalarType() + (bound.layout().padded() ? " in three-wide vectors" : "");
  }

  /** Tells each swapped buffer its group. What may write one of a group may write all. */
  void joinSwapGroups(Device device) {
    for (String name : declared.swapped()) {
      BoundBuffer bound = table.referenced(name, name);
      table.requireOneName(name, bound);
      if (bound.swapGroup.size() == 1) {
        List<BoundBuffer> group =
            declared.swapGroup(name).stream().map(each -> table.referenced(each, each)).toList();
        boolean written = group.stream().anyMatch(each -> each.written);
        for (BoundBuffer each : group) {
          each.swapGroup = group;
          each.written = written;
        }
        long largest = bound.maxBytes();
        for (BoundBuffer each : group) {
          if (each.constantParameter != null) {
            LaunchChecks.constantMemory(each.constantParameter, largest, 1, device);
          }
        }
      }
    }
  }

  Command.Condition condition(String name) {
    BoundBuffer bound = plainBuffer("while", name);
    for (String each : declared.swapGroup(name)) {
      if (plainBuffer("while", each).bytes() < bound.layout().dtype().bytes()) {
        throw Problem.argument(each, "is empty, so it has no first element for 'while' to read.");
      }
    }
    DType dtype = bound.scalarType();
    if (dtype == null) {
      throw Problem.argument(
          name, "has no scalar type, so 'while' cannot tell its first element. Give it a 'dtype'.");
    }
    // A float is zero whatever its sign.
    return new Command.Condition(
        bound.index, dtype.bytes(), dtype.isFloat() ? -1L >>> (65 - 8 * dtype.bytes()) : -1L);
  }

  BoundBuffer plainBuffer(String field, String name) {
    BoundBuffer bound = table.named(field, name);
    settle(bound);
    if (bound.image() != null) {
      throw Problem.argument(name, "is an image, but '%s' takes only buffers.".formatted(field));
    }
    return bound;
  }

  /** One that no kernel takes gets the type of a buffer that it is swapped or copied with. */
  private void settle(BoundBuffer bound) {
    ElementType element = bound.hasLayout() ? null : declared.inheritedElement(bound.name);
    if (element != null) {
      bound.bindBuffer(bound.name, element, true, warnings);
    }
    bound.settle(warnings);
  }
}
