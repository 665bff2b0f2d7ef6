/**
 * What operators see: health, actuator endpoints, metrics, traces and logs. Only {@code web}
 * imports it, to report a failed request.
 */
@NullMarked
package io.clserve.operations;

import org.jspecify.annotations.NullMarked;
