package io.clserve.shared.model;

import java.util.Locale;

/** Kinds of device, best first. */
public enum DeviceType {
  GPU,
  ACCELERATOR,
  CPU,
  CUSTOM;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
