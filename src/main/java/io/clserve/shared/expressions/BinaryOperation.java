package io.clserve.shared.expressions;

import static io.clserve.shared.expressions.Node.NOT_WHOLE;

/** The operators and functions of two operands, each on the fast path and in general. */
enum BinaryOperation {
  ADD,
  SUBTRACT,
  MULTIPLY,
  DIVIDE,
  FLOOR_DIVIDE,
  MODULO,
  POWER,
  SHIFT_LEFT,
  SHIFT_RIGHT,
  AND,
  OR,
  XOR,
  MIN,
  MAX;

  long whole(long a, long b, Division division) {
    try {
      return switch (this) {
        case ADD -> Math.addExact(a, b);
        case SUBTRACT -> Math.subtractExact(a, b);
        case MULTIPLY -> Math.multiplyExact(a, b);
        case DIVIDE ->
            b != 0 && (division == Division.ROUND_UP || a % b == 0)
                ? Math.ceilDiv(a, b)
                : NOT_WHOLE;
        case FLOOR_DIVIDE -> b == 0 ? NOT_WHOLE : Math.floorDiv(a, b);
        case MODULO -> b == 0 ? NOT_WHOLE : Math.floorMod(a, b);
        case POWER -> b >= 0 && b < Long.SIZE ? Math.powExact(a, (int) b) : NOT_WHOLE;
        case SHIFT_LEFT -> b >= 0 && b < Long.SIZE && (a << b) >> b == a ? a << b : NOT_WHOLE;
        case SHIFT_RIGHT -> b >= 0 && b < Long.SIZE ? a >> b : NOT_WHOLE;
        case AND -> a & b;
        case OR -> a | b;
        case XOR -> a ^ b;
        case MIN -> Math.min(a, b);
        case MAX -> Math.max(a, b);
      };
    } catch (ArithmeticException _) {
      return NOT_WHOLE;
    }
  }

  Value value(Value a, Value b, Division division) {
    return switch (this) {
      case ADD -> Arithmetic.add(a, b);
      case SUBTRACT -> Arithmetic.subtract(a, b);
      case MULTIPLY -> Arithmetic.multiply(a, b);
      case DIVIDE ->
          division == Division.ROUND_UP
              ? Arithmetic.ceil(Arithmetic.divide(a, b))
              : Arithmetic.divide(a, b);
      case FLOOR_DIVIDE -> Arithmetic.floorDivide(a, b);
      case MODULO -> Arithmetic.modulo(a, b);
      case POWER -> Arithmetic.power(a, b);
      case SHIFT_LEFT -> Arithmetic.shiftLeft(a, b);
      case SHIFT_RIGHT -> Arithmetic.shiftRight(a, b);
      case AND -> new Value.Whole(Arithmetic.whole(a) & Arithmetic.whole(b));
      case OR -> new Value.Whole(Arithmetic.whole(a) | Arithmetic.whole(b));
      case XOR -> new Value.Whole(Arithmetic.whole(a) ^ Arithmetic.whole(b));
      case MIN -> Arithmetic.compare(a, b) <= 0 ? a : b;
      case MAX -> Arithmetic.compare(a, b) >= 0 ? a : b;
    };
  }
}
