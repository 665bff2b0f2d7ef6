package io.clserve.server.process;

import static java.util.Objects.requireNonNull;

import io.clserve.server.settings.Settings;
import io.clserve.shared.confinement.Policy;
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
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides what a worker inherits and may touch. */
public final class Sandbox {
  private static final Logger LOG = LoggerFactory.getLogger(Sandbox.class);
  private static final Pattern DRIVER_VARIABLE =
      Pattern.compile(
          "(OCL|OPENCL|POCL|CUDA|NVIDIA|AMD|HSA|ROC|ROCR|GPU|ZE|NEO|IGC|CL_CONFIG|RUSTICL|MESA|LP)_.*"
              // Intel's NEOReadDebugKeys, but not another product's NEO4J_PASSWORD.
              + "|NEO[A-Z][a-z].*|OverrideDefaultFP64Settings|LD_LIBRARY_PATH|PATH");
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

  /** Where Spring looks for settings, which may hold keys. */
  private static final List<String> SETTINGS_FILES =
      List.of("application.yaml", "application.yml", "application.properties", "config");

  public static final Path JAVA_HOME = Path.of(System.getProperty("java.home"));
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
        isOn()
            ? Policy.missingProtections(settings.confinement().landlockAbi())
            : List.of("all (clserve.confinement.mode is off)");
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

  public @Nullable Policy policy(Driver driver, Path scratch) throws IOException {
    if (!isOn()) {
      return null;
    }
    var readable = new ArrayList<>(CLASS_PATH);
    readable.add(JAVA_HOME);
    Stream.ofNullable(settings.workers().aotCache()).forEach(readable::add);
    // Debian keeps the JDK's configuration under /etc.
    readable.add(JAVA_HOME.resolve("lib/jvm.cfg").toRealPath().getParent());
    SYSTEM.forEach(path -> readable.add(Path.of(path)));
    paths(environment.getOrDefault("LD_LIBRARY_PATH", ""))
        .filter(Path::isAbsolute)
        .forEach(readable::add);
    readable.addAll(driver.files());
    readable.addAll(settings.confinement().readable());
    var writable = new ArrayList<>(List.of(scratch));
    try (DirectoryStream<Path> devices =
        Files.newDirectoryStream(Path.of("/dev"), "{null,nvidia*,kfd,dri,dxg}")) {
      devices.forEach(writable::add);
    }
    PrivatePaths hidden = privatePaths(scratch);
    return new Policy(
        readable.stream().flatMap(path -> hidden.removeFrom(path).stream()).toList(),
        writable,
        settings.workers().scratch().toBytes(),
        settings.confinement().landlockAbi());
  }

  /** What holds tenants' data or keys. That includes the other workers' scratch folders. */
  private PrivatePaths privatePaths(Path scratch) {
    var paths = new ArrayList<>(List.of(settings.dataDir(), requireNonNull(scratch.getParent())));
    Stream.ofNullable(settings.auth().keysDir()).forEach(paths::add);
    SETTINGS_FILES.stream().map(Path::of).filter(Files::exists).forEach(paths::add);
    return new PrivatePaths(paths);
  }

  /**
   * A driver that searches all of PATH could pick a linker that it may not run, such as conda's.
   */
  static String usablePart(String searchPath, Policy policy) {
    return paths(searchPath)
        .filter(policy::allowsReading)
        .map(Path::toString)
        .collect(Collectors.joining(":"));
  }

  private static Stream<Path> paths(String list) {
    return Arrays.stream(list.split(":")).filter(path -> !path.isEmpty()).map(Path::of);
  }
}
