/**
 * Reads the names of structs' members from OpenCL C, which no driver tells. It imports nothing else
 * of clserve.
 */
@NullMarked
package io.clserve.worker.source;

import org.jspecify.annotations.NullMarked;
