/**
 * Runs one execution in many variants, and verifies and times each. Imports {@code executions} and
 * all below it.
 */
@NullMarked
package io.clserve.server.sweeps;

import org.jspecify.annotations.NullMarked;
