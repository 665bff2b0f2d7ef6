package io.clserve.server.devices;

import io.clserve.shared.model.PlatformInfo;

/** A platform of the inventory. */
public record Platform(int index, PlatformInfo info) {}
