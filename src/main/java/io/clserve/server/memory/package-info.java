/**
 * Budgets of memory, and the segments that are shared with workers. Imports {@code settings} and
 * the shared packages.
 */
@NullMarked
package io.clserve.server.memory;

import org.jspecify.annotations.NullMarked;
