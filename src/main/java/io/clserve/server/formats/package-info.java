/**
 * Turns JSON, safetensors, npy and pictures into device bytes, and back. Imports {@code settings}
 * and {@code model}.
 */
@NullMarked
package io.clserve.server.formats;

import org.jspecify.annotations.NullMarked;
