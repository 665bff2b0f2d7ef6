/**
 * Builds, caches and stores programs. Imports {@code devices}, {@code pool} and the shared
 * packages.
 */
@NullMarked
package io.clserve.programs;

import org.jspecify.annotations.NullMarked;
