package io.clserve.server.formats;

import static java.util.Objects.requireNonNullElse;

import io.clserve.shared.model.DType;
import io.clserve.shared.model.Scalars;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * How far a tensor is from the one that was wanted. Both have as many values, of any types.
 *
 * @param maxError the largest absolute difference; infinite where only one value is finite
 * @param misses the number of values beyond the tolerance
 * @param firstMiss says where the first of them is, or is null
 */
public record Comparison(double maxError, long misses, @Nullable String firstMiss) {
  /** A few huge values, such as marks for "not reached", must not excuse errors in the rest. */
  private static final double MAX_SCALE = 64;

  private static final double MARK_SIZE = 1e30;
  private static final int SCALE_SAMPLES = 4099;

  /** How far a floating-point value may be off. What is null follows from the data. */
  public record Tolerance(@Nullable Double relative, @Nullable Double absolute) {}

  public static Comparison of(Tensor got, Tensor want, Tolerance tolerance) {
    if (got.layout().equals(want.layout()) && got.memory().mismatch(want.memory()) < 0) {
      return new Comparison(0, 0, null);
    }
    DType gotType = got.layout().dtype();
    DType wantType = want.layout().dtype();
    boolean exact = !gotType.isFloat() && !wantType.isFloat();
    double relative =
        requireNonNullElse(tolerance.relative(), Math.max(usual(gotType), usual(wantType)));
    // A sum that cancels to almost nothing keeps the rounding errors of its terms.
    double absolute = tolerance.absolute() != null ? tolerance.absolute() : relative * scale(want);
    double maxError = 0;
    long misses = 0;
    long first = -1;
    for (long at = 0, count = want.layout().shape().count(); at < count; at++) {
      long gotBits = got.bits(at);
      long wantBits = want.bits(at);
      double value = number(gotType, gotBits);
      double wanted = number(wantType, wantBits);
      double error;
      if (exact) {
        // Doubles cannot tell large neighbours apart.
        error = Math.max(Math.abs(value - wanted), gotBits == wantBits ? 0 : 1);
      } else if (Double.isFinite(value) && Double.isFinite(wanted)) {
        error = Math.abs(value - wanted);
      } else {
        error = Double.compare(value, wanted) == 0 ? 0 : Double.POSITIVE_INFINITY;
      }
      if (error > 0) {
        maxError = Math.max(maxError, error);
        if (exact || Double.isInfinite(error) || error > absolute + relative * Math.abs(wanted)) {
          first = misses++ == 0 ? at : first;
        }
      }
    }
    return new Comparison(
        maxError,
        misses,
        misses == 0
            ? null
            : "%s is %s, not %s%s"
                .formatted(
                    got.layout().shape().subscripts(first),
                    text(got, first),
                    text(want, first),
                    exact
                        ? ""
                        : " (the 'tolerance' is %s relative, %s absolute)"
                            .formatted((float) relative, (float) absolute)));
  }

  /** The relative error that another order of operations commonly makes. */
  private static double usual(DType dtype) {
    return switch (dtype) {
      case BFLOAT16 -> 2e-2;
      case FLOAT16 -> 2e-3;
      case FLOAT32 -> 1e-4;
      case FLOAT64 -> 1e-10;
      default -> 0;
    };
  }

  /** The median size of the values that are neither zero nor marks, from an even sample. */
  private static double scale(Tensor tensor) {
    long count = tensor.layout().shape().count();
    long samples = Math.min(count, SCALE_SAMPLES);
    double[] sizes =
        LongStream.range(0, samples)
            .mapToDouble(
                sample ->
                    Math.abs(
                        number(tensor.layout().dtype(), tensor.bits(sample * count / samples))))
            .filter(size -> size > 0 && size < MARK_SIZE)
            .sorted()
            .toArray();
    return sizes.length == 0 ? 0 : Math.min(sizes[(sizes.length - 1) / 2], MAX_SCALE);
  }

  private static double number(DType dtype, long bits) {
    if (dtype.isFloat()) {
      return Scalars.toDouble(dtype, bits);
    }
    return dtype == DType.UINT64 && bits < 0 ? 0x1p64 + (double) bits : (double) bits;
  }

  private static String text(Tensor tensor, long position) {
    DType dtype = tensor.layout().dtype();
    long bits = tensor.bits(position);
    return switch (dtype) {
      case FLOAT64 -> Double.toString(number(dtype, bits));
      case FLOAT32, FLOAT16, BFLOAT16 -> Float.toString((float) number(dtype, bits));
      case UINT64 -> Long.toUnsignedString(bits);
      default -> Long.toString(bits);
    };
  }
}
