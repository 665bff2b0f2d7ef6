/**
 * Starts, lends, watches and replaces workers, and owns the memory shared with them. Imports {@code
 * confinement}, {@code protocol}, {@code linux}, {@code settings} and {@code model}.
 */
@NullMarked
package io.clserve.pool;

import org.jspecify.annotations.NullMarked;
