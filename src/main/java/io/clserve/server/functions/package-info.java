/**
 * Functions: executions with a name, a version and a contract, and the folder that holds them.
 * Imports {@code executions} and what that imports.
 */
@NullMarked
package io.clserve.server.functions;

import org.jspecify.annotations.NullMarked;
