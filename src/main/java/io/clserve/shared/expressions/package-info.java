/**
 * The language of sizes, scalars, loops, constraints and contracts. An {@link
 * io.clserve.shared.expressions.Expression} is parsed once, bound to a {@link
 * io.clserve.shared.expressions.Scope}, and evaluated many times. May import {@code model}.
 */
@NullMarked
package io.clserve.shared.expressions;

import org.jspecify.annotations.NullMarked;
