package io.clserve.pool;

import io.clserve.model.DeviceInfo;

/**
 * A device, and how a worker finds it.
 *
 * @param platform its platform's place among those of its driver
 * @param index its place in that platform
 */
public record Target(String id, Driver driver, int platform, int index, DeviceInfo info) {}
