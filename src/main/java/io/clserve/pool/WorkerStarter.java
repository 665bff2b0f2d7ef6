package io.clserve.pool;

import static java.util.stream.Collectors.joining;

import io.clserve.confinement.Launcher;
import io.clserve.linux.Spin;
import io.clserve.linux.UnixSocket;
import io.clserve.model.DeviceInfo;
import io.clserve.model.Ids;
import io.clserve.model.PlatformInfo;
import io.clserve.protocol.Command;
import io.clserve.protocol.Reply;
import io.clserve.settings.Settings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;

/** Starts worker processes. */
public final class WorkerStarter implements AutoCloseable {
  private static final Duration START_TIMEOUT = Duration.ofSeconds(60);
  private static final Duration DESCRIBE_TIMEOUT = Duration.ofSeconds(30);
  private static final int ACCEPT_MILLIS = 20;

  private final Settings settings;
  private final Sandbox sandbox;
  private final WorkFolder folder;
  // A worker gets SIGKILL when the thread that started it ends, so this one lasts as long as the
  // server.
  private final ExecutorService parent =
      Executors.newSingleThreadExecutor(
          Thread.ofPlatform().daemon().name("worker-parent").factory());

  public WorkerStarter(Settings settings, Sandbox sandbox, WorkFolder folder) {
    this.settings = settings;
    this.sandbox = sandbox;
    this.folder = folder;
  }

  /**
   * Asks a driver for its platforms, in a process that sees no user's code and so runs unconfined.
   * Blocks in native code.
   */
  public List<PlatformInfo> describe(Driver driver) throws IOException, InterruptedException {
    WorkerProcess process = launch(driver, null);
    try {
      return process
          .expect(
              Reply.Platforms.class,
              new Command.Describe(),
              UnixSocket.NO_DESCRIPTOR,
              DESCRIBE_TIMEOUT)
          .platforms();
    } catch (WorkerLost e) {
      throw new IOException(e.getMessage(), e);
    } finally {
      process.kill(Death.RETIRED);
    }
  }

  /** A worker with a context on the device. Blocks in native code. */
  WorkerProcess start(Target target) throws IOException, InterruptedException {
    WorkerProcess process = launch(target.driver(), target.info());
    try {
      var open =
          new Command.Open(
              target.platform(),
              target.index(),
              target.info().name(),
              Math.toIntExact(settings.limits().stdoutSize().toBytes()),
              Math.toIntExact(settings.workers().packBytesOn(target.info())));
      process.expect(Reply.Done.class, open, process.statusDescriptor(), START_TIMEOUT);
      return process;
    } catch (WorkerLost e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  /** Without a device, the process only describes the driver's. */
  private WorkerProcess launch(Driver driver, @Nullable DeviceInfo device)
      throws IOException, InterruptedException {
    Spin spin = device == null ? Spin.NONE : settings.workers().spinOn(device);
    Path scratch = folder.newScratch();
    String socketName = "clserve-" + Ids.randomHex(16);
    Process process = null;
    try (UnixSocket listener = UnixSocket.listen(socketName)) {
      List<String> worker =
          java(
              scratch,
              device != null && !device.runsOnHost(),
              "io.clserve.worker.WorkerMain",
              List.of(
                  Integer.toString(Launcher.CONTROL_DESCRIPTOR),
                  Long.toString(spin.nanos()),
                  Boolean.toString(spin.yields())));
      var builder =
          new ProcessBuilder(
              java(
                  scratch,
                  false,
                  Launcher.class.getName(),
                  Launcher.arguments(
                      socketName,
                      device == null ? null : sandbox.policy(driver, scratch),
                      worker)));
      setEnvironment(builder.environment(), driver, scratch);
      process =
          parent.submit(builder.directory(scratch.toFile()).redirectErrorStream(true)::start).get();
      var output = new OutputTail(process);
      long deadline = System.nanoTime() + START_TIMEOUT.toNanos();
      while (process.isAlive() && System.nanoTime() - deadline < 0) {
        Optional<UnixSocket> socket = listener.acceptFrom(process.pid(), ACCEPT_MILLIS);
        if (socket.isPresent()) {
          return new WorkerProcess(
              process, socket.get(), output, scratch, settings.workers(), spin);
        }
      }
      throw new IOException("The worker did not start. " + output.text());
    } catch (IOException | ExecutionException | RuntimeException e) {
      if (process != null) {
        process.destroyForcibly();
      }
      WorkFolder.remove(scratch);
      throw new IOException(e.getMessage(), e);
    }
  }

  private static List<String> java(
      Path scratch, boolean optimised, String mainClass, List<String> arguments) {
    var command =
        new ArrayList<>(
            List.of(
                Sandbox.JAVA_HOME.resolve("bin/java").toString(),
                "-XX:+UseSerialGC",
                // The optimising compiler pays where calls take microseconds, and costs memory.
                "-XX:TieredStopAtLevel=" + (optimised ? 4 : 1),
                "-Xms16m",
                "-Xmn8m",
                "-Xmx1g",
                "-XX:-UsePerfData",
                // A crashed kernel is routine. A report would only delay the answer.
                "-XX:+SuppressFatalErrorMessage",
                "-XX:-CreateCoredumpOnCrash",
                "-XX:+ExitOnOutOfMemoryError",
                "-XX:+DisableAttachMechanism",
                "--enable-native-access=ALL-UNNAMED",
                "-Djava.io.tmpdir=" + scratch,
                "-cp",
                Sandbox.CLASS_PATH.stream().map(Path::toString).collect(joining(":")),
                mainClass));
    command.addAll(arguments);
    return command;
  }

  private void setEnvironment(Map<String, String> environment, Driver driver, Path scratch)
      throws IOException {
    environment.clear();
    environment.putAll(sandbox.driverEnvironment());
    environment.putAll(driver.variables());
    for (String name : List.of("HOME", "TMPDIR")) {
      environment.put(name, scratch.toString());
    }
    environment.put("POCL_CACHE_DIR", scratch.resolve("pocl").toString());
    // The server has its own cache, one for each tenant.
    environment.put("CUDA_CACHE_DISABLE", "1");
    environment.put("LC_ALL", "C.UTF-8");
    // PoCL takes over SIGFPE and SIGSEGV, which the JVM needs. This library makes them share.
    // It goes by a link because LD_PRELOAD cannot hold a path with spaces.
    Files.createSymbolicLink(
        scratch.resolve("libjsig.so"), Sandbox.JAVA_HOME.resolve("lib/libjsig.so"));
    environment.put("LD_PRELOAD", "./libjsig.so");
    if (driver.library() != null) {
      Path vendors = Files.createDirectory(scratch.resolve("vendors"));
      Files.writeString(vendors.resolve("driver.icd"), driver.library() + "\n");
      environment.put("OCL_ICD_VENDORS", vendors + "/");
      environment.remove("OCL_ICD_FILENAMES");
    }
  }

  @Override
  public void close() {
    parent.shutdownNow();
  }
}
