/** Decides who gets which worker, and when. Imports {@code process} and all below it. */
@NullMarked
package io.clserve.server.pool;

import org.jspecify.annotations.NullMarked;
