/**
 * Remote OpenCL contexts, which the driver in {@code clients/opencl} uses. Imports {@code requests}
 * and all below it.
 */
@NullMarked
package io.clserve.server.contexts;

import org.jspecify.annotations.NullMarked;
