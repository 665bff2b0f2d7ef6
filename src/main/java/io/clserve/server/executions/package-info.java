/** Takes a plan to a worker, and collects its result. Imports {@code plans} and all below it. */
@NullMarked
package io.clserve.server.executions;

import org.jspecify.annotations.NullMarked;
