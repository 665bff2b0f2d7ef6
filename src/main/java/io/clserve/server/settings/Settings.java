package io.clserve.server.settings;

import static java.util.Objects.requireNonNullElse;

import io.clserve.shared.linux.Spin;
import io.clserve.shared.model.DeviceInfo;
import io.clserve.shared.model.DeviceType;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * Everything under {@code clserve}. {@code docs/settings.md} explains each.
 *
 * @param deviceType the type that the service must have to be ready, and uses by default
 * @param oclgrind the simulator's OpenCL driver
 */
@ConfigurationProperties("clserve")
public record Settings(
    Path dataDir,
    Path functionsDir,
    Path workDir,
    @Nullable DeviceType deviceType,
    @DefaultValue("30s") Duration shutdownGrace,
    @DefaultValue("1s") Duration readingsInterval,
    @DefaultValue("12s") Duration warmUp,
    @DefaultValue("/usr/lib/oclgrind/liboclgrind-rt-icd.so") Path oclgrind,
    @DefaultValue Auth auth,
    @DefaultValue Limits limits,
    @DefaultValue Workers workers,
    @DefaultValue Confinement confinement) {

  /** Who may call. */
  public record Auth(
      @DefaultValue Map<String, List<String>> keys,
      @DefaultValue Map<String, List<String>> callKeys,
      @DefaultValue List<String> operators,
      @Nullable Path keysDir,
      @Nullable String issuer,
      @DefaultValue("clserve") String audience,
      @DefaultValue List<String> allowedOrigins,
      @DefaultValue List<String> allowedHosts) {
    public boolean isConfigured() {
      return !keys.isEmpty() || !callKeys.isEmpty() || keysDir != null || issuer != null;
    }

    /** Whether more than one tenant can exist. */
    public boolean isShared() {
      return Stream.concat(keys.keySet().stream(), callKeys.keySet().stream()).distinct().count()
              > 1
          || keysDir != null
          || issuer != null;
    }

    @Override
    public String toString() {
      return "Auth" + keys.keySet();
    }
  }

  /** The pool of each device. */
  public record Workers(
      @Nullable Integer maxPerDevice,
      @DefaultValue("5ms") Duration spillAfter,
      @DefaultValue("5m") Duration idle,
      @DefaultValue("4GB") DataSize memory,
      @DefaultValue("1024") int threads,
      @DefaultValue("1GB") DataSize scratch,
      @Nullable Duration spin,
      @Nullable DataSize packSize,
      @Nullable Path aotCache,
      @DefaultValue Map<String, String> environment) {
    /** A context takes about 530 MiB of a GPU. */
    public int maxOn(DeviceInfo device) {
      return requireNonNullElse(maxPerDevice, Math.clamp(device.memoryBytes() >> 31, 4, 16));
    }

    public Spin spinOn(DeviceInfo device) {
      return Spin.of(spin, device.runsOnHost());
    }

    public Spin serverSpin() {
      return Spin.of(spin, false);
    }

    /** On a CPU, each buffer has a fence of its own instead, and transfers cost little. */
    public long packBytesOn(DeviceInfo device) {
      if (device.isSimulator()) {
        return 0; // It must see where each buffer ends.
      }
      return packSize != null ? packSize.toBytes() : device.type() == DeviceType.CPU ? 0 : 64 << 10;
    }
  }

  /** What workers may touch. */
  public record Confinement(
      @DefaultValue("on") Mode mode,
      @DefaultValue List<Path> readable,
      @DefaultValue("6") int landlockAbi) {
    /** With {@code REQUIRED}, a protection that the kernel lacks stops the start. */
    public enum Mode {
      OFF,
      ON,
      REQUIRED
    }
  }

  /** Not in the constructor, because Spring's report of a failed binding shows values. */
  public void requireInRange() {
    if (requireNonNullElse(workers.maxPerDevice(), 1) < 1) {
      throw new IllegalArgumentException("clserve.workers.max-per-device must be 1 or more.");
    }
    if (confinement.landlockAbi() < 0) {
      throw new IllegalArgumentException("clserve.confinement.landlock-abi must be 0 or more.");
    }
    double share = requireNonNullElse(limits.tenantShare(), 1.0);
    if (!(share > 0 && share <= 1)) {
      throw new IllegalArgumentException(
          "clserve.limits.tenant-share must be above 0 and at most 1.");
    }
  }

  /** The part of a shared budget that one tenant may hold. */
  public long tenantShare(long budget) {
    return (long) (budget * requireNonNullElse(limits.tenantShare(), auth.isShared() ? 0.5 : 1.0));
  }
}
