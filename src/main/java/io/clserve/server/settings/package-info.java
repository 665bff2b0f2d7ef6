/** The service's settings, as Spring binds them. Imports {@code model}. */
@NullMarked
package io.clserve.server.settings;

import org.jspecify.annotations.NullMarked;
