/**
 * Builds, caches and stores programs. Imports {@code devices}, {@code pool} and the shared
 * packages.
 */
@NullMarked
package io.clserve.server.programs;

import org.jspecify.annotations.NullMarked;
