package io.clserve.server.operations;

import io.clserve.server.buffers.Buffers;
import io.clserve.server.devices.Device;
import io.clserve.server.devices.Inventory;
import io.clserve.server.jobs.Job;
import io.clserve.server.jobs.Jobs;
import io.clserve.server.memory.MemoryBudgets;
import io.clserve.server.pool.DevicePool;
import io.clserve.server.pool.WorkerState;
import io.clserve.server.settings.Settings;
import io.clserve.shared.model.DeviceInfo;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.function.Supplier;
import org.springframework.stereotype.Component;

/** The state of devices, pools and jobs. All of it is the server's own, so no device is asked. */
@Component
final class StateGauges {

  private final MeterRegistry registry;

  StateGauges(
      MeterRegistry registry,
      Inventory inventory,
      Buffers buffers,
      Jobs jobs,
      MemoryBudgets budgets,
      Settings settings) {
    this.registry = registry;
    gauge(
        "clserve.ready",
        "1 if a device of the wanted type is up, else 0",
        Tags.empty(),
        () -> inventory.whyNotReady() == null ? 1 : 0);
    for (Device device : inventory.devices()) {
      Tags tags = Tags.of("device", device.id());
      describe(device, tags);
      if (device.workers() != null) {
        watch(device.pool(), tags);
        bytes(
            "clserve.resident",
            "Size of all tenants' resident buffers and contexts' memory",
            tags,
            () -> buffers.bytesOn(device));
        bytes(
            "clserve.resident.limit",
            "The most that resident buffers may take",
            tags,
            () -> settings.limits().residentBytes(device.info()));
      }
    }
    for (Job.State state : Job.State.values()) {
      gauge(
          "clserve.jobs",
          "Jobs that the server holds",
          Tags.of("state", state.toString()),
          () -> jobs.count(state));
    }
    bytes(
        "clserve.jobs.disk",
        "What stored jobs take of the data folder",
        Tags.empty(),
        jobs::diskBytes);
    bytes(
        "clserve.jobs.disk.limit",
        "The most that stored jobs may take",
        Tags.empty(),
        settings.limits()::jobDiskBytes);
    for (String use : budgets.heldBytes().keySet()) {
      bytes(
          "clserve.staging",
          "Shared memory of the host that requests and job results hold",
          Tags.of("use", use),
          () -> budgets.heldBytes().getOrDefault(use, 0L));
    }
  }

  private void describe(Device device, Tags tags) {
    DeviceInfo info = device.info();
    // NVIDIA's tools write a UUID with this prefix, and a join needs the same text.
    String uuid = info.uuid() == null ? "" : (info.isNvidia() ? "GPU-" : "") + info.uuid();
    gauge(
        "clserve.device.info",
        "Always 1; the labels describe the device",
        tags.and("name", info.name())
            .and("vendor", info.text("vendor"))
            .and("driver", info.text("driver_version"))
            .and("uuid", uuid),
        () -> 1);
    gauge(
        "clserve.device.up",
        "1 if a test kernel or real work ran on the device lately, else 0",
        tags,
        () -> device.downReason() == null ? 1 : 0);
  }

  private void watch(DevicePool pool, Tags tags) {
    gauge(
        "clserve.queue.depth",
        "Executions, builds and transfers that wait for a worker",
        tags,
        () -> pool.state().waiting());
    FunctionCounter.builder("clserve.device.busy", pool, it -> it.state().busy().toNanos() / 1e9)
        .baseUnit("seconds")
        .description("Time for which at least one execution was on the device")
        .tags(tags)
        .register(registry);
    FunctionCounter.builder("clserve.packed.executions", pool, it -> it.state().packedRuns())
        .description("Small executions that shared a round on the device with others")
        .tags(tags)
        .register(registry);
    workers(tags, "starting", () -> pool.state().starting());
    for (WorkerState state : WorkerState.values()) {
      workers(
          tags,
          state.toString(),
          () -> pool.state().workers().stream().filter(it -> it.state() == state).count());
    }
  }

  private void workers(Tags tags, String state, Supplier<Number> count) {
    gauge("clserve.workers", "Worker processes", tags.and("state", state), count);
  }

  private void gauge(String name, String help, Tags tags, Supplier<Number> value) {
    Gauge.builder(name, value).description(help).tags(tags).register(registry);
  }

  private void bytes(String name, String help, Tags tags, Supplier<Number> value) {
    Gauge.builder(name, value).baseUnit("bytes").description(help).tags(tags).register(registry);
  }
}
