package io.clserve.shared.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** A platform as its driver describes it. */
public record PlatformInfo(
    String name,
    String vendor,
    String profile,
    String version,
    List<String> extensions,
    @Nullable Long hostTimerResolution,
    List<DeviceInfo> devices) {
  public boolean isRusticl() {
    return name.equals("rusticl");
  }
}
