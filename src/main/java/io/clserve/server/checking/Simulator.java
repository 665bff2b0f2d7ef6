package io.clserve.server.checking;

import io.clserve.server.devices.Device;
import io.clserve.server.devices.Platform;
import io.clserve.server.pool.Pools;
import io.clserve.server.process.DeviceAddress;
import io.clserve.server.process.Driver;
import io.clserve.server.process.WorkerStarter;
import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.DeviceInfo;
import io.clserve.shared.model.PlatformInfo;
import io.clserve.shared.model.Problem;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/** Oclgrind, as a device outside the inventory. Its workers start with the first check. */
@Component
final class Simulator {
  private static final Logger LOG = LoggerFactory.getLogger(Simulator.class);
  private static final String ID = "simulator";

  private static final Map<String, String> VARIABLES =
      Map.of(
          "OCLGRIND_DATA_RACES", "1",
          // The optimiser removes some faults, and merges the lines of others.
          "OCLGRIND_BUILD_OPTIONS", "-cl-opt-disable",
          // Otherwise the repeats of one fault hide all that follow.
          "OCLGRIND_MAX_ERRORS", Integer.toString(Integer.MAX_VALUE),
          // Finding races takes about 50 bytes of memory for each byte of a buffer.
          "OCLGRIND_GLOBAL_MEM_SIZE", Integer.toString(32 << 20),
          "OCLGRIND_LOCAL_MEM_SIZE", Integer.toString(256 << 10),
          "OCLGRIND_CONSTANT_MEM_SIZE", Integer.toString(1 << 20),
          // The same findings in the same order each time, and one core for each check.
          "OCLGRIND_NUM_THREADS", "1");

  private final Path library;
  private final WorkerStarter starter;
  private final Pools pools;
  private @Nullable Future<Device> device;

  Simulator(Settings settings, WorkerStarter starter, Pools pools) {
    this.library = settings.oclgrind().toAbsolutePath();
    this.starter = starter;
    this.pools = pools;
  }

  void requireInstalled() {
    if (!Files.isRegularFile(library)) {
      throw new Problem(
          Code.CHECK_UNAVAILABLE,
          "This server has no simulator to check kernels on. Install Oclgrind there (on Debian or"
              + " Ubuntu: apt-get install oclgrind), or set clserve.oclgrind to its"
              + " liboclgrind-rt-icd.so, or leave 'check' out.");
    }
  }

  Device device() throws InterruptedException {
    try {
      return opening().get();
    } catch (ExecutionException _) {
      throw new Problem(
          Code.CHECK_UNAVAILABLE,
          "This server's simulator does not start. Its log has the cause. Leave 'check' out.");
    }
  }

  /** On a thread of its own, since it blocks in native code and must outlast a cancelled check. */
  private synchronized Future<Device> opening() {
    if (device == null || device.state() == Future.State.FAILED) {
      var task = new FutureTask<>(this::open);
      Thread.ofPlatform().daemon().name("simulator-start").start(task);
      device = task;
    }
    return device;
  }

  private Device open() throws IOException, InterruptedException {
    var driver = new Driver(library.toString(), VARIABLES);
    try {
      PlatformInfo platform =
          starter.describe(driver).platforms().stream()
              .filter(found -> found.devices().stream().anyMatch(DeviceInfo::isSimulator))
              .findFirst()
              .orElseThrow(() -> new IOException("It offers no Oclgrind device"));
      DeviceInfo info = platform.devices().getFirst();
      return new Device(
          ID,
          new Platform(-1, platform),
          info,
          pools.open(new DeviceAddress(ID, driver, 0, 0, info)));
    } catch (IOException e) {
      LOG.warn("The simulator {} does not start: {}", library, e.getMessage());
      throw e;
    }
  }
}
