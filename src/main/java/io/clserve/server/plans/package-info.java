/**
 * Requests as values, and their plans: bound to kernels and checked, with no I/O. Imports {@code
 * programs}, {@code buffers} and all below them.
 */
@NullMarked
package io.clserve.server.plans;

import org.jspecify.annotations.NullMarked;
