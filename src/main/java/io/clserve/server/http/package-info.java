/**
 * HTTP beneath the routes: bodies, the direct socket, filters and problems. Imports {@code access},
 * {@code requests} and below.
 */
@NullMarked
package io.clserve.server.http;

import org.jspecify.annotations.NullMarked;
