/**
 * Buffers that stay on a device between requests. Imports {@code devices}, {@code pool}, {@code
 * formats} and the shared packages.
 */
@NullMarked
package io.clserve.server.buffers;

import org.jspecify.annotations.NullMarked;
