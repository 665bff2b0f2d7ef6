/** Turns bytes into a request, and knows no servlet. Imports {@code plans} and all below it. */
@NullMarked
package io.clserve.server.requests;

import org.jspecify.annotations.NullMarked;
