/**
 * Live readings of devices, from their drivers' own interfaces and not through OpenCL. Imports
 * {@code devices} and below.
 */
@NullMarked
package io.clserve.server.sensors;

import org.jspecify.annotations.NullMarked;
