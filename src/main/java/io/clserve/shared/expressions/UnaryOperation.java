package io.clserve.shared.expressions;

/** The operators and functions of one operand, each on the fast path and in general. */
enum UnaryOperation {
  NEGATE,
  INVERT,
  NOT,
  ABS,
  FLOOR,
  CEIL,
  LOG2,
  SQRT;

  long whole(long a) {
    return switch (this) {
      case NEGATE -> -a;
      case INVERT -> ~a;
      case NOT -> a == 0 ? 1 : 0;
      case ABS -> Math.abs(a);
      case FLOOR, CEIL -> a;
      case LOG2 -> a > 0 && Long.bitCount(a) == 1 ? Long.numberOfTrailingZeros(a) : Node.NOT_WHOLE;
      case SQRT -> {
        long root = Math.round(Math.sqrt((double) a));
        yield a >= 0 && root * root == a ? root : Node.NOT_WHOLE;
      }
    };
  }

  Value value(Value a) {
    if (a instanceof Value.Whole(long number)
        && number != Node.NOT_WHOLE
        && whole(number) != Node.NOT_WHOLE) {
      return new Value.Whole(whole(number));
    }
    return switch (this) {
      case NEGATE -> Arithmetic.negate(a);
      case INVERT -> new Value.Whole(~Arithmetic.whole(a));
      case NOT -> new Value.Whole(a.isTrue() ? 0 : 1);
      case ABS -> a.toDouble() < 0 ? Arithmetic.negate(a) : a;
      case FLOOR -> Arithmetic.floor(a);
      case CEIL -> Arithmetic.ceil(a);
      case LOG2 -> Arithmetic.log2(a);
      case SQRT -> Arithmetic.sqrt(a);
    };
  }
}
