/** What operators see: health, actuator endpoints, metrics, traces and logs. Nothing imports it. */
@NullMarked
package io.clserve.server.operations;

import org.jspecify.annotations.NullMarked;
