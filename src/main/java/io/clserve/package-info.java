/** The application's entry point. */
@NullMarked
package io.clserve;

import org.jspecify.annotations.NullMarked;
