package io.clserve.pool;

import io.clserve.confinement.Policy;
import io.clserve.settings.Settings;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides what a worker inherits and may touch. */
public final class Sandbox {
  private static final Logger LOG = LoggerFactory.getLogger(Sandbox.class);
  private static final Pattern DRIVER_VARIABLE =
      Pattern.compile("(OCL|POCL|CUDA|NVIDIA|HSA|ROCR|GPU|ZE|RUSTICL)_.*|LD_LIBRARY_PATH|PATH");
  private static final List<String> SYSTEM =
      List.of(
          "/usr",
          "/lib",
          "/lib64",
          "/bin",
          "/etc/ld.so.cache",
          "/etc/OpenCL",
          "/sys",
          "/dev/urandom",
          "/dev/random",
          "/proc/self",
          "/proc/cpuinfo",
          "/proc/meminfo",
          "/proc/devices",
          "/proc/driver/nvidia",
          "/opt/rocm",
          "/opt/amdgpu",
          "/opt/intel");

  static final Path JAVA_HOME = Path.of(System.getProperty("java.home"));
  static final List<Path> CLASS_PATH =
      paths(System.getProperty("java.class.path")).map(Path::toAbsolutePath).toList();

  private final Settings settings;
  private final List<String> missing;
  private final Map<String, String> environment = new HashMap<>();

  public Sandbox(Settings settings) {
    this.settings = settings;
    System.getenv()
        .forEach(
            (name, value) -> {
              if (DRIVER_VARIABLE.matcher(name).matches()) {
                environment.put(name, value);
              }
            });
    environment.putAll(settings.workers().environment());
    missing =
        isOn() ? Policy.missingProtections() : List.of("all (clserve.confinement.mode is off)");
    if (!missing.isEmpty() && settings.confinement().mode() == Settings.Confinement.Mode.REQUIRED) {
      throw new IllegalStateException(
          "clserve.confinement.mode is 'required', but this kernel cannot confine: "
              + String.join("; ", missing));
    }
    missing.forEach(protection -> LOG.warn("Kernels are not confined in: {}", protection));
  }

  public boolean isOn() {
    return settings.confinement().mode() != Settings.Confinement.Mode.OFF;
  }

  /** The protections that are not in force. */
  public List<String> missing() {
    return missing;
  }

  /** The variables that drivers read. Workers see no others of the server's. */
  public Map<String, String> driverEnvironment() {
    return Collections.unmodifiableMap(environment);
  }

  @Nullable Policy policy(Driver driver, Path scratch) throws IOException {
    if (!isOn()) {
      return null;
    }
    var readable = new ArrayList<>(CLASS_PATH);
    readable.add(JAVA_HOME);
    // Debian keeps the JDK's configuration under /etc.
    readable.add(JAVA_HOME.resolve("lib/jvm.cfg").toRealPath().getParent());
    SYSTEM.forEach(path -> readable.add(Path.of(path)));
    paths(environment.getOrDefault("LD_LIBRARY_PATH", ""))
        .filter(Path::isAbsolute)
        .forEach(readable::add);
    driver.home().ifPresent(readable::add);
    readable.addAll(settings.confinement().readable());
    var writable = new ArrayList<>(List.of(scratch));
    try (DirectoryStream<Path> devices =
        Files.newDirectoryStream(Path.of("/dev"), "{null,nvidia*,kfd,dri,dxg}")) {
      devices.forEach(writable::add);
    }
    return new Policy(readable, writable, settings.workers().scratch().toBytes());
  }

  private static Stream<Path> paths(String list) {
    return Arrays.stream(list.split(":")).filter(path -> !path.isEmpty()).map(Path::of);
  }
}
