/**
 * What operators see: health, actuator endpoints, metrics and the start-up log. Nothing imports it.
 */
@NullMarked
package io.clserve.operations;

import org.jspecify.annotations.NullMarked;
