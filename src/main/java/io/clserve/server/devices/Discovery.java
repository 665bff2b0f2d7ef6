package io.clserve.server.devices;

import static java.util.Objects.requireNonNull;

import io.clserve.server.pool.Pools;
import io.clserve.server.process.DeviceAddress;
import io.clserve.server.process.Driver;
import io.clserve.server.process.Sandbox;
import io.clserve.server.process.WorkerStarter;
import io.clserve.shared.model.DeviceInfo;
import io.clserve.shared.model.PlatformInfo;
import io.clserve.shared.protocol.Reply;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the devices and starts their workers, while the rest of the server starts. */
final class Discovery {
  record Found(List<Platform> platforms, List<Device> devices, List<String> driverFailures) {}

  private final FutureTask<Found> search;

  Discovery(Sandbox sandbox, WorkerStarter starter, Pools pools) {
    search = new FutureTask<>(() -> find(sandbox, starter, pools));
    Thread.ofPlatform().daemon().name("discovery").start(search);
  }

  Found await() throws ExecutionException, InterruptedException {
    return search.get();
  }

  private static Found find(Sandbox sandbox, WorkerStarter starter, Pools pools)
      throws IOException, InterruptedException {
    var answers = new LinkedHashMap<Driver, Future<Reply.Platforms>>();
    try (var threads = Executors.newCachedThreadPool()) {
      Driver.installed(sandbox.driverEnvironment())
          .forEach(driver -> answers.put(driver, threads.submit(() -> starter.describe(driver))));
    }
    var found = new Found(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    for (var answer : answers.entrySet()) {
      try {
        add(found, answer.getKey(), answer.getValue().get(), pools);
      } catch (ExecutionException e) {
        found.driverFailures.add(
            answer.getKey() + " failed: " + requireNonNull(e.getCause()).getMessage());
      }
    }
    return found;
  }

  private static String because(@Nullable String loadError) {
    return loadError == null
        ? ""
        : (", because it does not load: %s. If that library is installed, add its folder to"
                + " LD_LIBRARY_PATH, or to clserve.workers.environment[LD_LIBRARY_PATH]")
            .formatted(loadError);
  }

  private static List<String> identity(PlatformInfo platform) {
    return Stream.concat(
            Stream.of(platform.name(), platform.version()),
            platform.devices().stream().map(DeviceInfo::name))
        .toList();
  }

  private static void add(Found found, Driver driver, Reply.Platforms answer, Pools pools) {
    List<PlatformInfo> offered = answer.platforms();
    List<PlatformInfo> earlier = found.platforms.stream().map(Platform::info).toList();
    if (offered.isEmpty()) {
      found.driverFailures.add(driver + " offers no platform" + because(answer.loadError()));
    }
    for (int place = 0; place < offered.size(); place++) {
      PlatformInfo info = offered.get(place);
      // A simulator is no device, nor is a server's, and one driver can have two names.
      if (List.of("Oclgrind", "clserve").contains(info.name())
          || earlier.stream().anyMatch(known -> identity(known).equals(identity(info)))) {
        continue;
      }
      if (info.devices().isEmpty() && info.isRusticl()) {
        found.driverFailures.add(
            driver
                + " offers only the devices that RUSTICL_ENABLE names, such as radeonsi, iris or"
                + " llvmpipe");
      }
      var platform = new Platform(found.platforms.size(), info);
      found.platforms.add(platform);
      for (int index = 0; index < info.devices().size(); index++) {
        DeviceInfo device = info.devices().get(index);
        String id =
            device.type()
                + "-"
                + found.devices.stream()
                    .filter(known -> known.info().type() == device.type())
                    .count();
        found.devices.add(
            new Device(
                id,
                platform,
                device,
                device.unusableReason() == null
                    ? pools.open(new DeviceAddress(id, driver, place, index, device))
                    : null));
      }
    }
  }
}
