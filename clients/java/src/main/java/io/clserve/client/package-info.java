/** The Java client of clserve. Start at {@link io.clserve.client.Clserve}. */
@NullMarked
package io.clserve.client;

import org.jspecify.annotations.NullMarked;
