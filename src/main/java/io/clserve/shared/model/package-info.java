/** Plain values that every layer shares. Imports nothing of ours. */
@NullMarked
package io.clserve.shared.model;

import org.jspecify.annotations.NullMarked;
