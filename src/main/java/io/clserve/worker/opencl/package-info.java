/**
 * OpenCL as typed objects, each the one owner of its handle. The only user of JOCL. Imports {@code
 * model}.
 */
@NullMarked
package io.clserve.worker.opencl;

import org.jspecify.annotations.NullMarked;
