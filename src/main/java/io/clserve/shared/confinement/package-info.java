/** The launcher that confines itself and then becomes a worker. Imports {@code linux}. */
@NullMarked
package io.clserve.shared.confinement;

import org.jspecify.annotations.NullMarked;
