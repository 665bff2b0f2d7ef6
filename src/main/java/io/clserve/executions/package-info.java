/**
 * Binds arguments to signatures, validates, and runs. Imports {@code programs}, {@code buffers} and
 * all below them.
 */
@NullMarked
package io.clserve.executions;

import org.jspecify.annotations.NullMarked;
