/** Runs executions on the Oclgrind simulator. Imports {@code executions} and all below it. */
@NullMarked
package io.clserve.server.checking;

import org.jspecify.annotations.NullMarked;
