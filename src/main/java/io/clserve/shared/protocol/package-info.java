/**
 * What the server and a worker say to each other. Imports {@code expressions}, {@code linux} and
 * {@code model}.
 */
@NullMarked
package io.clserve.shared.protocol;

import org.jspecify.annotations.NullMarked;
