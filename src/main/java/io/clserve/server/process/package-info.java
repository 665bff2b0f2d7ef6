/**
 * Starts, talks to, watches and kills one worker. Imports {@code memory}, {@code settings} and the
 * shared packages.
 */
@NullMarked
package io.clserve.server.process;

import org.jspecify.annotations.NullMarked;
