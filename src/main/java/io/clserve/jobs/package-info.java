/** Executions that a client does not wait for. Imports {@code executions} and all below it. */
@NullMarked
package io.clserve.jobs;

import org.jspecify.annotations.NullMarked;
