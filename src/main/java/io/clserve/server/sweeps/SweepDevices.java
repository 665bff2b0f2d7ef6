package io.clserve.server.sweeps;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.clserve.server.buffers.Placement;
import io.clserve.server.devices.Device;
import io.clserve.server.devices.Selector;
import io.clserve.server.executions.Executions;
import io.clserve.server.executions.RunInputs;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.shared.model.Tenant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Where a sweep's variants run. Each selector is resolved once, so that times can be compared. */
final class SweepDevices {
  private final Placement placement;
  private final Tenant tenant;
  private final Selector usual;
  private final Map<Selector, Device> chosen = new ConcurrentHashMap<>();
  private final List<Device> identical;

  /** Refuses the execution's selector if a variant needs it and no device matches. */
  SweepDevices(Placement placement, Tenant tenant, SweepRequest request, RunInputs inputs) {
    this.placement = placement;
    this.tenant = tenant;
    this.usual = usual(request.execution(), inputs);
    if (!request.space().allHave(variant -> variant.device() != null)) {
      chosen.put(usual, placement.choose(tenant, usual, Map.of()));
    }
    identical =
        request.space().values().anyMatch(variant -> variant.device() != null)
            ? List.of()
            : placement.identical(
                tenant, request.execution().device(), requireNonNull(chosen.get(usual)));
  }

  /** Unless it says otherwise, an execution runs where its resident buffers are. */
  private static Selector usual(ExecutionRequest execution, RunInputs inputs) {
    return Executions.usedIds(execution).keySet().stream()
        .map(id -> inputs.resident(id).device())
        .filter(
            device ->
                execution.device().indexes().isEmpty()
                    && execution.device().objection(device) == null)
        .map(device -> Selector.of(device.id()))
        .findFirst()
        .orElse(execution.device());
  }

  List<Device> all() {
    return placement.inventory().devices();
  }

  /** How many variants can run at a time. Those that name their devices run one by one. */
  int lanes() {
    return Math.max(1, identical.size());
  }

  /** Where a variant runs when the thread of a lane takes it. */
  Device of(Variant variant, int lane) {
    return lane > 0
        ? identical.get(lane)
        : chosen.computeIfAbsent(
            requireNonNullElse(variant.device(), usual),
            selector -> placement.choose(tenant, selector, Map.of()));
  }
}
