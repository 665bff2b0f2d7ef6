package io.clserve.server.devices;

import static java.util.stream.Collectors.joining;

import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.DeviceType;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Problem;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** The platforms and devices that were found at the start. */
@Component
public final class Inventory {
  private static final String ADVICE =
      "Install your GPU vendor's OpenCL driver, or PoCL to run on the CPU (on Debian or Ubuntu:"
          + " apt-get install pocl-opencl-icd ocl-icd-libopencl1), and restart.";

  private final List<Platform> platforms;
  private final List<Device> devices;
  private final List<String> driverFailures;
  private final @Nullable DeviceType wantedType;

  Inventory(Settings settings, Discovery discovery)
      throws ExecutionException, InterruptedException {
    wantedType = settings.deviceType();
    Discovery.Found found = discovery.await();
    platforms = found.platforms();
    devices = found.devices();
    driverFailures = found.driverFailures();
  }

  public List<Platform> platforms() {
    return Collections.unmodifiableList(platforms);
  }

  public List<Device> devices() {
    return Collections.unmodifiableList(devices);
  }

  /** What went wrong with each driver that gave no platform. */
  public List<String> driverFailures() {
    return Collections.unmodifiableList(driverFailures);
  }

  public Platform platform(String index) {
    return platforms.stream()
        .filter(platform -> Integer.toString(platform.index()).equals(index))
        .findFirst()
        .orElseThrow(
            () ->
                new Problem(
                    Code.PLATFORM_NOT_FOUND,
                    "There is no platform %s: the number of platforms is %d, and indexes start at 0."
                        .formatted(Problem.quote(index), platforms.size())));
  }

  public Platform defaultPlatform() {
    return defaults().stream()
        .findFirst()
        .orElseThrow(() -> new Problem(Code.PLATFORM_NOT_FOUND, whyNoDevice()))
        .platform();
  }

  public Device device(String id) {
    return devices.stream()
        .filter(device -> device.id().equals(id))
        .findFirst()
        .orElseThrow(
            () ->
                new Problem(
                    Code.DEVICE_NOT_FOUND,
                    "There is no device %s. %s"
                        .formatted(
                            Problem.quote(id),
                            Names.suggest(id, devices.stream().map(Device::id).toList()))));
  }

  /** The devices that a selector matches, or those among them that its indexes pick. */
  public List<Device> matching(Selector selector) {
    List<Device> matches =
        devices.stream().filter(device -> selector.objection(device) == null).toList();
    return selector.indexes().isEmpty() || matches.isEmpty()
        ? matches
        : selector.indexes().stream()
            .map(index -> matches.get((int) (index % matches.size())))
            .toList();
  }

  /**
   * The device to run on: the least busy match of the best type, even if none of that type works.
   */
  public Device choose(Selector selector) {
    if (selector.indexes().size() > 1) {
      throw Problem.request(
          "index", "Work runs on one device, so 'index' must be one number here.");
    }
    boolean any = selector.equals(Selector.ANY);
    List<Device> best = any ? defaults() : ofBestType(matching(selector));
    if (best.isEmpty()) {
      if (any) {
        throw new Problem(Code.DEVICE_UNAVAILABLE, whyNoDevice());
      }
      throw new Problem(
          Code.NO_MATCHING_DEVICE,
          devices.isEmpty()
              ? whyNoDevice()
              : devices.stream()
                  .map(device -> device.id() + " " + selector.objection(device))
                  .collect(joining("; ", "No device matches: ", ".")));
    }
    return best.size() == 1 ? best.getFirst() : leastBusy(best);
  }

  /** Each question takes a pool's lock, so none is asked twice. A broken device comes last. */
  private static Device leastBusy(List<Device> devices) {
    record Loaded(Device device, int load) {}
    List<Device> byLoad =
        devices.stream()
            .map(
                device ->
                    new Loaded(
                        device,
                        device.workers() == null ? Integer.MAX_VALUE : device.pool().load()))
            .sorted(Comparator.comparingInt(Loaded::load))
            .map(Loaded::device)
            .toList();
    return byLoad.stream()
        .filter(device -> device.brokenReason() == null)
        .findFirst()
        .orElse(byLoad.getFirst());
  }

  /** The devices that a request without a selector may run on. */
  public List<Device> defaults() {
    return wantedType == null
        ? ofBestType(devices)
        : devices.stream().filter(device -> device.info().type() == wantedType).toList();
  }

  private static List<Device> ofBestType(List<Device> devices) {
    DeviceType best =
        devices.stream()
            .map(device -> device.info().type())
            .min(Comparator.naturalOrder())
            .orElse(DeviceType.CUSTOM);
    return devices.stream().filter(device -> device.info().type() == best).toList();
  }

  /** Why a request without a selector cannot run now, or null if it can. */
  public @Nullable String whyNotReady() {
    var reasons = new ArrayList<String>();
    for (Device device : defaults()) {
      String reason = device.downReason();
      if (reason == null) {
        return null;
      }
      reasons.add(device.id() + " is down: " + reason + ".");
    }
    return reasons.isEmpty() ? whyNoDevice() : String.join(" ", reasons);
  }

  public String whyNoDevice() {
    return (wantedType == null
            ? "No OpenCL device was found"
            : "No OpenCL device of type " + wantedType + " (clserve.device-type) was found")
        + (driverFailures.isEmpty() ? "" : " (" + String.join("; ", driverFailures) + ")")
        + ". "
        + ADVICE;
  }
}
