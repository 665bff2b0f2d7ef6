package io.clserve.server.search;

import java.util.Set;
import java.util.function.LongSupplier;
import java.util.function.Predicate;

/**
 * A rule that valid points keep.
 *
 * @param axes the only coordinates that the test reads
 * @param cost of the last test, on the scale of an expression's length in characters
 */
public record Constraint(Set<Integer> axes, LongSupplier cost, Predicate<int[]> test) {}
