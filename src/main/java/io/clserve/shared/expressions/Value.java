package io.clserve.shared.expressions;

import java.math.BigDecimal;
import java.math.MathContext;

/** What an expression gives. As in Python, true is 1, false is 0, and all but 0 counts as true. */
public sealed interface Value {
  double toDouble();

  default boolean isTrue() {
    return toDouble() != 0;
  }

  record Whole(long value) implements Value {
    @Override
    public double toDouble() {
      return (double) value;
    }

    @Override
    public String toString() {
      return Long.toString(value);
    }
  }

  /** In lowest terms, with a denominator above 1. */
  record Fraction(long numerator, long denominator) implements Value {
    @Override
    public double toDouble() {
      return BigDecimal.valueOf(numerator)
          .divide(BigDecimal.valueOf(denominator), MathContext.DECIMAL128)
          .doubleValue();
    }

    @Override
    public boolean isTrue() {
      return true;
    }

    @Override
    public String toString() {
      return numerator + "/" + denominator;
    }
  }

  /** A finite float of 64 bits. */
  record Real(double value) implements Value {
    @Override
    public double toDouble() {
      return value;
    }

    @Override
    public String toString() {
      return Double.toString(value);
    }
  }
}
