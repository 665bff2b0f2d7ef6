/**
 * The worker process: one tenant, one device, one context, one queue. Imports {@code opencl},
 * {@code source}, {@code protocol}, {@code linux} and {@code model}; nothing imports it.
 */
@NullMarked
package io.clserve.worker;

import org.jspecify.annotations.NullMarked;
