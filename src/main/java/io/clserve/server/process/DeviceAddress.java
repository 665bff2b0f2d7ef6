package io.clserve.server.process;

import io.clserve.shared.model.DeviceInfo;

/**
 * A device, and how a worker finds it.
 *
 * @param platform its platform's place among those of its driver
 * @param index its place in that platform
 */
public record DeviceAddress(String id, Driver driver, int platform, int index, DeviceInfo info) {}
