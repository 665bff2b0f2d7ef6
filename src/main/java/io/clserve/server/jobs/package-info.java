/**
 * Tasks that a client does not wait for, and their files. Imports {@code sweeps} and all below it.
 */
@NullMarked
package io.clserve.server.jobs;

import org.jspecify.annotations.NullMarked;
