/**
 * The inventory of platforms and devices, and choosing among them. Imports {@code pool} and the
 * shared packages.
 */
@NullMarked
package io.clserve.server.devices;

import org.jspecify.annotations.NullMarked;
