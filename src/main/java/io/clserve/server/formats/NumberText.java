package io.clserve.server.formats;

import io.clserve.shared.model.DType;
import io.clserve.shared.model.Scalars;
import java.math.BigDecimal;
import java.math.BigInteger;
import tools.jackson.core.io.NumberInput;

/** Parses the text of a JSON number, NaN or an infinity. */
final class NumberText {
  private NumberText() {}

  /** The bits of its value in a type. */
  static long parse(String text, DType to) {
    if (to.isFloat()) {
      double value =
          to == DType.FLOAT32
              ? NumberInput.parseFloat(text, true)
              : NumberInput.parseDouble(text, true);
      if (Double.isInfinite(value) && !text.endsWith("Infinity")) {
        throw new Scalars.DoesNotFit(text);
      }
      return Scalars.fromDouble(value, to);
    }
    long small = 0;
    int at = text.charAt(0) == '-' ? 1 : 0;
    while (at < text.length() && at < 18 && text.charAt(at) >= '0' && text.charAt(at) <= '9') {
      small = small * 10 + (text.charAt(at++) - '0');
    }
    if (at == text.length()) {
      return Scalars.fromLong(text.charAt(0) == '-' ? -small : small, to);
    }
    try {
      BigDecimal exact = new BigDecimal(text).stripTrailingZeros();
      if (exact.scale() <= 0 && (long) exact.precision() - exact.scale() <= 20) {
        BigInteger whole = exact.toBigIntegerExact();
        return whole.signum() > 0 && whole.bitLength() == 64
            ? Scalars.fromUnsigned(whole.longValue(), to)
            : Scalars.fromLong(whole.longValueExact(), to);
      }
    } catch (NumberFormatException | ArithmeticException _) {
      // Not finite, or beyond 64 bits.
    }
    throw new Scalars.DoesNotFit(text);
  }
}
