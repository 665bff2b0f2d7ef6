package io.clserve.devices;

import io.clserve.model.PlatformInfo;

/** A platform of the inventory. */
public record Platform(int index, PlatformInfo info) {}
