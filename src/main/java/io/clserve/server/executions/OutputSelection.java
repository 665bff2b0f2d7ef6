package io.clserve.server.executions;

import io.clserve.server.formats.Layout;
import io.clserve.server.formats.Tensor;
import io.clserve.server.plans.BoundBuffer;
import io.clserve.server.plans.Plan;
import io.clserve.server.plans.Planner;
import io.clserve.shared.model.Problem;
import io.clserve.shared.protocol.Reply;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * The buffers that a run sends back, by name. They are its plan's outputs, unless a sweep changes
 * them.
 */
public final class OutputSelection {
  private final Planner planner;
  private final Plan plan;
  private final Map<String, BoundBuffer> byName;
  private boolean withoutPadding;
  private UnaryOperator<BoundBuffer> now = UnaryOperator.identity();

  OutputSelection(Planner planner, Plan plan) {
    this.planner = planner;
    this.plan = plan;
    this.byName = new LinkedHashMap<>(plan.outputs());
  }

  /** Makes them those that a field of the request names. */
  public void select(String field, Collection<String> names) {
    byName.clear();
    for (String name : names) {
      BoundBuffer bound = planner.buffer(field, name);
      if (bound.swapGroup.stream().anyMatch(other -> other.bytes() != bound.bytes())) {
        throw Problem.argument(
            name,
            "is swapped with a buffer of another size, so its size is not known before the run, as '%s' needs. Copy the result into a buffer that is not swapped, and name that."
                .formatted(field));
      }
      byName.put(name, bound);
    }
  }

  public void addWrittenResidents() {
    writtenResidents().forEach(bound -> byName.put(bound.name, bound));
  }

  List<BoundBuffer> writtenResidents() {
    return plan.buffers().stream()
        .filter(bound -> bound.written && bound.resident != null)
        .toList();
  }

  /** Shows three-wide vectors as three values each, even where the data came with its padding. */
  public void leaveOutPadding() {
    withoutPadding = true;
  }

  /** Makes the names stand for the buffers that a run has left them with. */
  void followSwaps(Reply.Ran ran) {
    now = named -> plan.after(ran, named);
  }

  Collection<BoundBuffer> buffers() {
    return byName.values();
  }

  /** Those that are structs or bare bytes. */
  public List<String> untyped() {
    return byName.entrySet().stream()
        .filter(output -> output.getValue().scalarType() == null)
        .map(Map.Entry::getKey)
        .toList();
  }

  public Map<String, Layout> layouts() {
    return each(named -> layoutOf(now.apply(named)));
  }

  Map<String, Tensor> tensors(TransferLayout transfers) {
    return each(
        named ->
            new Tensor(
                layoutOf(now.apply(named)), transfers.download(named, now.apply(named)).memory()));
  }

  private Layout layoutOf(BoundBuffer bound) {
    return withoutPadding ? bound.layoutWithoutPadding() : bound.layout();
  }

  private <T> Map<String, T> each(Function<BoundBuffer, T> view) {
    var views = new LinkedHashMap<String, T>();
    byName.forEach((name, bound) -> views.put(name, view.apply(bound)));
    return views;
  }
}
