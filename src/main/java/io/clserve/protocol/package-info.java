/** What the server and a worker say to each other. Imports {@code linux} and {@code model}. */
@NullMarked
package io.clserve.protocol;

import org.jspecify.annotations.NullMarked;
