package io.clserve.server.process;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.clserve.server.settings.Settings;
import io.clserve.shared.confinement.Launcher;
import io.clserve.shared.confinement.Policy;
import io.clserve.shared.linux.Spin;
import io.clserve.shared.linux.UnixSocket;
import io.clserve.shared.model.DeviceInfo;
import io.clserve.shared.model.DeviceType;
import io.clserve.shared.model.Ids;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.Reply;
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

  /** On a CPU, one thread's stack holds the private memory of a whole work-group. */
  private static final long CPU_STACK_BYTES = 128 << 20;

  /** The JIT's options for a process that ends within a second. */
  private static final List<String> BRIEF_JIT = List.of("-XX:TieredStopAtLevel=1");

  /** A method is compiled after 10 calls rather than 200, which a new worker's first calls show. */
  private static final List<String> CPU_JIT =
      List.of("-XX:TieredStopAtLevel=1", "-XX:CompileThresholdScaling=0.05");

  /** The optimising compiler pays where calls take microseconds, and costs memory. */
  private static final List<String> GPU_JIT = List.of("-XX:CompileThresholdScaling=0.1");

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
  public Reply.Platforms describe(Driver driver) throws IOException, InterruptedException {
    WorkerProcess process = launch(driver, null);
    try {
      return process.expect(
          Reply.Platforms.class,
          new Command.Describe(),
          UnixSocket.NO_DESCRIPTOR,
          DESCRIBE_TIMEOUT);
    } catch (WorkerLost e) {
      throw new IOException(e.getMessage(), e);
    } finally {
      process.kill(ExitReason.RETIRED);
    }
  }

  /** A worker with a context on the device. Blocks in native code. */
  public WorkerProcess start(DeviceAddress address) throws IOException, InterruptedException {
    WorkerProcess process = launch(address.driver(), address.info());
    try {
      var open =
          new Command.Open(
              address.platform(),
              address.index(),
              address.info().name(),
              Math.toIntExact(settings.limits().stdoutSize().toBytes()),
              Math.toIntExact(settings.workers().packBytesOn(address.info())));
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
      long stackBytes = device != null && device.type() == DeviceType.CPU ? CPU_STACK_BYTES : 0;
      List<String> worker =
          java(
              scratch,
              device == null ? BRIEF_JIT : device.runsOnHost() ? CPU_JIT : GPU_JIT,
              stackBytes,
              "io.clserve.worker.WorkerMain",
              List.of(
                  Integer.toString(Launcher.CONTROL_DESCRIPTOR),
                  Long.toString(spin.nanos()),
                  Boolean.toString(spin.yields()),
                  requireNonNullElse(driver.library(), ""),
                  Long.toString(stackBytes)));
      Policy policy = device == null ? null : sandbox.policy(driver, scratch);
      var builder =
          new ProcessBuilder(
              java(
                  scratch,
                  BRIEF_JIT,
                  0,
                  Launcher.class.getName(),
                  Launcher.arguments(socketName, policy, worker)));
      setEnvironment(builder.environment(), driver, scratch);
      if (policy != null) {
        builder
            .environment()
            .computeIfPresent("PATH", (_, path) -> Sandbox.usablePart(path, policy));
      }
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
    } catch (IOException | ExecutionException | RuntimeException | OutOfMemoryError e) {
      if (process != null) {
        process.destroyForcibly();
      }
      WorkFolder.remove(scratch);
      throw new IOException(e.getMessage(), e);
    }
  }

  private List<String> java(
      Path scratch, List<String> jit, long stackBytes, String mainClass, List<String> arguments) {
    var command =
        new ArrayList<>(
            List.of(
                Sandbox.JAVA_HOME.resolve("bin/java").toString(),
                "-XX:+UseSerialGC",
                "-Xms16m",
                "-Xmn8m",
                "-Xmx1g",
                // Some drivers run kernels on the calling thread. 0 is the default size.
                "-Xss" + stackBytes,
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
    command.addAll(1, jit);
    Path cache = settings.workers().aotCache();
    if (cache != null) {
      command.add(1, "-XX:AOTCache=" + cache.toAbsolutePath());
    }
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
