package io.clserve.shared.expressions;

import static java.util.Objects.requireNonNull;

import io.clserve.shared.expressions.Value.Fraction;
import io.clserve.shared.expressions.Value.Real;
import io.clserve.shared.expressions.Value.Whole;
import java.math.BigInteger;

/**
 * Python's arithmetic on {@link Value}s. Whole numbers and fractions stay exact, and each result
 * must fit in 64 bits. A float among the operands makes the result a float.
 */
final class Arithmetic {
  /** An operation without a result. The message continues a sentence about the expression. */
  static final class Undefined extends RuntimeException {
    Undefined(String complaint) {
      super(complaint, null, false, false);
    }

    @Override
    public String getMessage() {
      return requireNonNull(super.getMessage());
    }
  }

  private Arithmetic() {}

  static Value add(Value a, Value b) {
    return isFloat(a, b)
        ? real(a.toDouble() + b.toDouble())
        : exact(cross(a, b).add(cross(b, a)), commonDenominator(a, b));
  }

  static Value subtract(Value a, Value b) {
    return isFloat(a, b)
        ? real(a.toDouble() - b.toDouble())
        : exact(cross(a, b).subtract(cross(b, a)), commonDenominator(a, b));
  }

  static Value negate(Value a) {
    return multiply(new Whole(-1), a);
  }

  static Value multiply(Value a, Value b) {
    return isFloat(a, b)
        ? real(a.toDouble() * b.toDouble())
        : exact(numerator(a).multiply(numerator(b)), commonDenominator(a, b));
  }

  static Value divide(Value a, Value b) {
    requireDivisor(b);
    return isFloat(a, b) ? real(a.toDouble() / b.toDouble()) : exact(cross(a, b), cross(b, a));
  }

  static Value floorDivide(Value a, Value b) {
    requireDivisor(b);
    return isFloat(a, b)
        ? real(Math.rint((a.toDouble() - modulo(a, b).toDouble()) / b.toDouble()))
        : exact(cross(a, b).subtract(floorMod(cross(a, b), cross(b, a))), cross(b, a));
  }

  /** The result has the divisor's sign. */
  static Value modulo(Value a, Value b) {
    requireDivisor(b);
    if (!isFloat(a, b)) {
      return exact(floorMod(cross(a, b), cross(b, a)), commonDenominator(a, b));
    }
    double rest = a.toDouble() % b.toDouble();
    return real(rest != 0 && (rest < 0) != (b.toDouble() < 0) ? rest + b.toDouble() : rest);
  }

  static Value power(Value a, Value b) {
    if (b.toDouble() < 0) {
      requireDivisor(a);
    }
    if (a instanceof Real || !(b instanceof Whole(long exponent))) {
      if (a.toDouble() < 0 && !isIntegral(b)) {
        throw new Undefined("takes a root of the negative number " + a);
      }
      return real(Math.pow(a.toDouble(), b.toDouble()));
    }
    // Past 64, a power overflows unless its base is 0, 1 or -1, and then only its parity counts.
    int times = (int) (exponent > -64 && exponent < 64 ? Math.abs(exponent) : 64 + (exponent & 1));
    BigInteger above = numerator(a).pow(times);
    BigInteger below = denominator(a).pow(times);
    return exponent < 0 ? exact(below, above) : exact(above, below);
  }

  static Value shiftLeft(Value a, Value b) {
    return exact(BigInteger.valueOf(whole(a)).shiftLeft(shiftCount(b)), BigInteger.ONE);
  }

  static Value shiftRight(Value a, Value b) {
    return exact(BigInteger.valueOf(whole(a)).shiftRight(shiftCount(b)), BigInteger.ONE);
  }

  private static int shiftCount(Value count) {
    if (whole(count) < 0) {
      throw new Undefined("shifts by the negative number " + count);
    }
    return (int) Math.min(whole(count), Long.SIZE);
  }

  static Value floor(Value a) {
    return switch (a) {
      case Whole _ -> a;
      case Fraction(long above, long below) -> new Whole(Math.floorDiv(above, below));
      case Real(double value) -> new Whole(whole(new Real(Math.floor(value))));
    };
  }

  static Value ceil(Value a) {
    return switch (a) {
      case Whole _ -> a;
      case Fraction(long above, long below) -> new Whole(Math.ceilDiv(above, below));
      case Real(double value) -> new Whole(whole(new Real(Math.ceil(value))));
    };
  }

  static Value log2(Value a) {
    double value = a.toDouble();
    if (value <= 0) {
      throw new Undefined("takes the logarithm of " + a);
    }
    // With the exponent taken out, powers of two come out exact.
    int exponent = value > 0.5 && value < 2 ? 0 : Math.getExponent(value);
    return real(exponent + Math.log(Math.scalb(value, -exponent)) / Math.log(2));
  }

  static Value sqrt(Value a) {
    if (a.toDouble() < 0) {
      throw new Undefined("takes a root of the negative number " + a);
    }
    return real(Math.sqrt(a.toDouble()));
  }

  static int compare(Value a, Value b) {
    return isFloat(a, b)
        ? (int) Math.signum(a.toDouble() - b.toDouble())
        : cross(a, b).compareTo(cross(b, a));
  }

  static boolean isIntegral(Value a) {
    return a instanceof Whole || (a instanceof Real(double value) && value == Math.rint(value));
  }

  static long whole(Value a) {
    if (a instanceof Whole(long value)) {
      return value;
    }
    if (!isIntegral(a)) {
      throw new Undefined(
          "has %s in place of a whole number (// rounds down, and ceil() up)".formatted(a));
    }
    if (a.toDouble() < -0x1p63 || a.toDouble() >= 0x1p63) {
      throw overflow();
    }
    return (long) a.toDouble();
  }

  static Value real(double value) {
    if (!Double.isFinite(value)) {
      throw overflow();
    }
    return new Real(value);
  }

  private static Value exact(BigInteger numerator, BigInteger denominator) {
    BigInteger common = numerator.gcd(denominator);
    BigInteger divisor = denominator.signum() < 0 ? common.negate() : common;
    BigInteger above = numerator.divide(divisor);
    BigInteger below = denominator.divide(divisor);
    if (above.bitLength() >= Long.SIZE || below.bitLength() >= Long.SIZE) {
      throw overflow();
    }
    return below.equals(BigInteger.ONE)
        ? new Whole(above.longValue())
        : new Fraction(above.longValue(), below.longValue());
  }

  private static BigInteger floorMod(BigInteger a, BigInteger b) {
    return b.signum() > 0 ? a.mod(b) : a.negate().mod(b.negate()).negate();
  }

  /** The numerator of a, once a and b have their common denominator. */
  private static BigInteger cross(Value a, Value b) {
    return numerator(a).multiply(denominator(b));
  }

  private static BigInteger commonDenominator(Value a, Value b) {
    return denominator(a).multiply(denominator(b));
  }

  private static BigInteger numerator(Value a) {
    return BigInteger.valueOf(a instanceof Fraction fraction ? fraction.numerator() : whole(a));
  }

  private static BigInteger denominator(Value a) {
    return BigInteger.valueOf(a instanceof Fraction fraction ? fraction.denominator() : 1);
  }

  private static boolean isFloat(Value a, Value b) {
    return a instanceof Real || b instanceof Real;
  }

  private static void requireDivisor(Value divisor) {
    if (!divisor.isTrue()) {
      throw new Undefined("divides by zero");
    }
  }

  private static Undefined overflow() {
    return new Undefined("overflows 64 bits");
  }
}
