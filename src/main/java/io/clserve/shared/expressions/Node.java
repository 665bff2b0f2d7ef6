package io.clserve.shared.expressions;

import java.util.List;

/**
 * A part of a parsed expression. It is evaluated in two ways: {@link #whole} is the fast path, and
 * leaves all that is not plain to {@link #value}, which defines the meaning and the failures.
 */
sealed interface Node {
  /** What {@link #whole} gives for a fraction, a float, a failure, or this very number. */
  long NOT_WHOLE = Long.MIN_VALUE;

  long whole(Evaluator in);

  Value value(Evaluator in);

  record Literal(Value constant) implements Node {
    @Override
    public long whole(Evaluator in) {
      return constant instanceof Value.Whole(long number) ? number : NOT_WHOLE;
    }

    @Override
    public Value value(Evaluator in) {
      return constant;
    }
  }

  record Name(int index, String name) implements Node {
    @Override
    public long whole(Evaluator in) {
      return in.variable(index).whole();
    }

    @Override
    public Value value(Evaluator in) {
      Value value = in.variable(index).value();
      if (value == null) {
        throw new Arithmetic.Undefined("needs " + name + " to be a number");
      }
      return value;
    }
  }

  record Unary(UnaryOperation operation, Node operand) implements Node {
    @Override
    public long whole(Evaluator in) {
      long a = operand.whole(in);
      return a == NOT_WHOLE ? a : operation.whole(a);
    }

    @Override
    public Value value(Evaluator in) {
      return operation.value(operand.value(in));
    }
  }

  record Binary(BinaryOperation operation, Node left, Node right) implements Node {
    @Override
    public long whole(Evaluator in) {
      long a = left.whole(in);
      long b = a == NOT_WHOLE ? a : right.whole(in);
      return b == NOT_WHOLE ? b : operation.whole(a, b, in.division());
    }

    @Override
    public Value value(Evaluator in) {
      return operation.value(left.value(in), right.value(in), in.division());
    }
  }

  /** {@code or}, which gives the left value if that is true, or {@code and}, if it is false. */
  record Logical(boolean isOr, Node left, Node right) implements Node {
    @Override
    public long whole(Evaluator in) {
      long a = left.whole(in);
      return a == NOT_WHOLE || (a != 0) == isOr ? a : right.whole(in);
    }

    @Override
    public Value value(Evaluator in) {
      Value a = left.value(in);
      return a.isTrue() == isOr ? a : right.value(in);
    }
  }

  /** {@code a < b <= c}, which means {@code a < b and b <= c}. */
  record Chain(List<Node> operands, List<Relation> relations) implements Node {
    @Override
    public long whole(Evaluator in) {
      long a = operands.getFirst().whole(in);
      for (int index = 0; index < relations.size(); index++) {
        long b = a == NOT_WHOLE ? a : operands.get(index + 1).whole(in);
        if (b == NOT_WHOLE) {
          return b;
        }
        if (!relations.get(index).holds(Long.compare(a, b))) {
          return 0;
        }
        a = b;
      }
      return 1;
    }

    @Override
    public Value value(Evaluator in) {
      Value a = operands.getFirst().value(in);
      for (int index = 0; index < relations.size(); index++) {
        Value b = operands.get(index + 1).value(in);
        if (!relations.get(index).holds(Arithmetic.compare(a, b))) {
          return new Value.Whole(0);
        }
        a = b;
      }
      return new Value.Whole(1);
    }
  }

  enum Relation {
    EQUAL,
    UNEQUAL,
    LESS,
    AT_MOST,
    GREATER,
    AT_LEAST;

    boolean holds(int order) {
      return switch (this) {
        case EQUAL -> order == 0;
        case UNEQUAL -> order != 0;
        case LESS -> order < 0;
        case AT_MOST -> order <= 0;
        case GREATER -> order > 0;
        case AT_LEAST -> order >= 0;
      };
    }
  }
}
