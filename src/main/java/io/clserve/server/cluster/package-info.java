/**
 * The other replicas: who they are, which one answers a request, and calls to them. Imports {@code
 * http} and all below it.
 */
@NullMarked
package io.clserve.server.cluster;

import org.jspecify.annotations.NullMarked;
