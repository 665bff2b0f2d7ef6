package io.clserve.server.plans;

import static java.util.Objects.requireNonNullElse;

import io.clserve.server.buffers.ResidentBuffer;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.ImageMatcher;
import io.clserve.server.formats.Layout;
import io.clserve.server.formats.TypeMatcher;
import io.clserve.shared.expressions.Expression;
import io.clserve.shared.expressions.Measure;
import io.clserve.shared.model.DType;
import io.clserve.shared.model.ElementType;
import io.clserve.shared.model.ImageKind;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Parameter;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Shape;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Answers {@code len()} and {@code shape()}, from what a request declares. */
final class DataSizes {
  private static final ElementType BYTE = ElementType.of(DType.UINT8, 1);

  /** A buffer's number of elements, and its shape, which counts scalars. */
  private record Size(long length, Shape shape) {}

  private record Key(String name, int step, boolean isShape) {}

  private final ExecutionRequest request;
  private final Declarations declared;
  private final RequestNames names;
  private final Map<Key, Size> ofArguments = new HashMap<>();
  private final Map<String, Size> ofBuffers = new HashMap<>();

  /** The steps before this one run before any swap. */
  private final int firstAfterSwap;

  DataSizes(ExecutionRequest request, Declarations declared, RequestNames names, StepTree tree) {
    this.request = request;
    this.declared = declared;
    this.names = names;
    this.firstAfterSwap =
        IntStream.range(0, request.steps().size())
            .filter(index -> request.steps().get(index) instanceof Step.Swap)
            .map(index -> request.repeat().equals(ExecutionRequest.ONCE) ? tree.root(index) + 1 : 0)
            .findFirst()
            .orElse(Integer.MAX_VALUE);
  }

  /** A named buffer comes before an argument of the step. */
  long measure(Measure measure, int step, Expression in) {
    Integer axis = measure.axis();
    Size size = find(new Key(measure.data(), request.pipeline() ? step : 0, axis != null), in);
    if (axis == null) {
      return size.length;
    }
    int rank = size.shape.rank();
    if (axis >= rank || axis < -rank) {
      throw in.failure(
          "asks for axis %d of %s, whose shape is %s."
              .formatted(axis, Problem.quote(measure.data()), size.shape));
    }
    return size.shape.axis(Math.floorMod(axis, rank));
  }

  private Size find(Key key, Expression in) {
    if (declared.isBuffer(key.name)) {
      return ofSwapped(key.name, key, in);
    }
    Size size = ofArguments.get(key);
    if (size == null) {
      size = ofArgument(key, in);
      ofArguments.put(key, size);
    }
    return size;
  }

  /** A size is worked out once, so it must hold for all that the name can stand for. */
  private Size ofSwapped(String name, Key use, Expression in) {
    Size size = ofBuffer(name, in);
    if (use.step >= firstAfterSwap) {
      for (String other : declared.swapGroup(name)) {
        Size others = ofBuffer(other, in);
        if (use.isShape ? !others.shape.equals(size.shape) : others.length != size.length) {
          throw in.failure(
              "measures %s, which is swapped with %s of another size or shape. Name the size at the start in 'let', and compute the later ones from that."
                  .formatted(Problem.quote(name), Problem.quote(other)));
        }
      }
    }
    return size;
  }

  private Size ofBuffer(String name, Expression in) {
    Size size = ofBuffers.get(name);
    if (size == null) {
      ArgumentValue given = declared.buffers().getOrDefault(name, ArgumentValue.NULL);
      ArgumentValue value = names.resolving(in, name, () -> names.sized(name, given, StepTree.TOP));
      ElementType element = declared.element(name);
      ResidentBuffer resident = declared.resident(name);
      size = resident == null ? ofData(name, value, element) : ofResident(resident, value, element);
      ofBuffers.put(name, size);
    }
    return size;
  }

  private Size ofArgument(Key key, Expression in) {
    String name = key.name;
    int step = key.step;
    Map<String, ArgumentValue> arguments =
        step == StepTree.TOP ? Map.of() : declared.arguments(step);
    ArgumentValue given = arguments.get(name);
    if (given == null) {
      var choices = new LinkedHashSet<>(declared.buffers().keySet());
      choices.addAll(arguments.keySet());
      throw in.failure(
          "measures %s, which is no %s. %s"
              .formatted(
                  Problem.quote(name),
                  step == StepTree.TOP ? "entry of 'buffers'" : "argument or buffer",
                  Names.suggest(name, choices)));
    }
    Parameter parameter =
        declared.parameters(step).stream()
            .filter(each -> each.name().equals(name))
            .findFirst()
            .orElse(null);
    if (given.isNull() || (parameter != null && parameter.space() == Parameter.Space.PRIVATE)) {
      throw in.failure("measures %s, which is no buffer or image.".formatted(Problem.quote(name)));
    }
    ElementType element = parameter == null ? null : parameter.element();
    String reference = given.buffer();
    return names.resolving(
        in,
        name,
        () ->
            reference != null && declared.isBuffer(reference)
                ? ofReference(name, given, ofSwapped(reference, key, in), step)
                : ofData(name, names.sized(name, given, step), element));
  }

  private Size ofReference(String name, ArgumentValue given, Size whole, int step) {
    if (!given.isView()) {
      Shape stated = names.sized(name, given, step).shape();
      return stated == null ? whole : new Size(whole.length, stated);
    }
    long length =
        given.length() != null
            ? given.length()
            : given.expressions().containsKey("length")
                ? names.constants(name, given, "length", step).getFirst()
                : Math.max(
                    0, whole.length - names.constants(name, given, "offset", step).getFirst());
    return new Size(length, Shape.of(length));
  }

  private static Size ofResident(
      ResidentBuffer buffer, ArgumentValue value, @Nullable ElementType element) {
    Layout layout = buffer.layout();
    if (layout == null) {
      layout = Layout.ofBytes(requireNonNullElse(element, BYTE), buffer.bytes());
    }
    return new Size(
        buffer.bytes() / elementBytes(element, layout),
        requireNonNullElse(value.shape(), layout.shape()));
  }

  private static Size ofData(String name, ArgumentValue value, @Nullable ElementType given) {
    if (value.buffer() != null) {
      throw Problem.argument(
          name,
          "names the buffer %s, which is neither in 'buffers' nor a resident buffer's id."
              .formatted(Problem.quote(value.buffer())));
    }
    ElementType element =
        given != null
            ? given
            : ElementType.of(requireNonNullElse(value.statedType(), DType.UINT8), 1);
    for (ImageKind kind : ImageKind.values()) {
      if (kind.toString().equals(element.name())) {
        ImageMatcher.Image image = ImageMatcher.fit(name, value, kind, _ -> {});
        return new Size(
            new Shape(image.format().extent()).count(), image.pixels().layout().shape());
      }
    }
    Layout layout = new TypeMatcher(name, value, element).buffer(_ -> {}).layout();
    return new Size(layout.bytes() / elementBytes(element, layout), layout.shape());
  }

  /** What {@code len()} and views count in. */
  static long elementBytes(@Nullable ElementType element, Layout layout) {
    return element != null && element.bytes() > 0 ? element.bytes() : layout.dtype().bytes();
  }
}
