/**
 * Which points of a search space to try, and in what order. It knows neither kernels nor requests,
 * so that recorded times can replay a search. Imports nothing.
 */
@NullMarked
package io.clserve.server.search;

import org.jspecify.annotations.NullMarked;
