/**
 * The other replicas: who they are, which one owns an id, and calls to them. Imports {@code
 * access}, {@code programs}, {@code formats}, {@code settings} and {@code model}.
 */
@NullMarked
package io.clserve.cluster;

import org.jspecify.annotations.NullMarked;
