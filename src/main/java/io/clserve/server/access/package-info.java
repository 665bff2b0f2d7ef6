/**
 * Who may call: keys, tokens, and the guard against foreign web pages. Imports {@code formats},
 * {@code settings} and {@code model}.
 */
@NullMarked
package io.clserve.server.access;

import org.jspecify.annotations.NullMarked;
