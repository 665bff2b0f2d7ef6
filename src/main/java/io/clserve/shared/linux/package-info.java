/**
 * System calls that the JDK does not offer, through the foreign-function API. Imports nothing of
 * ours.
 */
@NullMarked
package io.clserve.shared.linux;

import org.jspecify.annotations.NullMarked;
