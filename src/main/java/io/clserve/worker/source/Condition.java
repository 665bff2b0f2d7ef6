package io.clserve.worker.source;

import java.util.List;
import java.util.Map;
import java.util.function.LongBinaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Evaluates the expression of an {@code #if}, once its macros are expanded. */
final class Condition {
  private static final int MAX_TOKENS = 1000;
  private static final Pattern INTEGER =
      Pattern.compile("(?i)(0x[0-9a-f]{1,15}|0[0-7]{0,20}|[1-9]\\d{0,17})[ul]*");

  /** The binary operators, from the loosest to the tightest. */
  private static final List<Map<String, LongBinaryOperator>> LEVELS =
      List.of(
          Map.of("||", (a, b) -> bit(a != 0 || b != 0)),
          Map.of("&&", (a, b) -> bit(a != 0 && b != 0)),
          Map.of("|", (a, b) -> a | b),
          Map.of("^", (a, b) -> a ^ b),
          Map.of("&", (a, b) -> a & b),
          Map.of("==", (a, b) -> bit(a == b), "!=", (a, b) -> bit(a != b)),
          Map.of(
              "<",
              (a, b) -> bit(a < b),
              ">",
              (a, b) -> bit(a > b),
              "<=",
              (a, b) -> bit(a <= b),
              ">=",
              (a, b) -> bit(a >= b)),
          Map.of("<<", (a, b) -> a << b, ">>", (a, b) -> a >> b),
          Map.of("+", (a, b) -> a + b, "-", (a, b) -> a - b),
          // The compiler took the source, so a division by zero is on a side that does not count.
          Map.of(
              "*",
              (a, b) -> a * b,
              "/",
              (a, b) -> b == 0 ? 0 : a / b,
              "%",
              (a, b) -> b == 0 ? 0 : a % b));

  private final Cursor tokens;

  private Condition(List<String> tokens) {
    this.tokens = new Cursor(tokens);
  }

  static boolean holds(List<String> tokens) {
    if (tokens.size() > MAX_TOKENS) {
      throw new Unreadable();
    }
    return new Condition(tokens).choice() != 0;
  }

  private long choice() {
    long condition = binary(0);
    if (!tokens.take("?")) {
      return condition;
    }
    long yes = choice();
    tokens.require(":");
    long no = choice();
    return condition != 0 ? yes : no;
  }

  private long binary(int level) {
    if (level == LEVELS.size()) {
      return operand();
    }
    long value = binary(level + 1);
    for (LongBinaryOperator operator; (operator = LEVELS.get(level).get(tokens.peek())) != null; ) {
      tokens.next();
      value = operator.applyAsLong(value, binary(level + 1));
    }
    return value;
  }

  private long operand() {
    String token = tokens.next();
    return switch (token) {
      case "!" -> bit(operand() == 0);
      case "~" -> ~operand();
      case "-" -> -operand();
      case "+" -> operand();
      case "true" -> 1;
      case "(" -> {
        long value = choice();
        tokens.require(")");
        yield value;
      }
      default -> constant(token);
    };
  }

  private long constant(String token) {
    Matcher integer = INTEGER.matcher(token);
    if (integer.matches()) {
      return Long.decode(integer.group(1));
    }
    if (token.length() == 3 && token.startsWith("'")) {
      return token.charAt(1);
    }
    if (!Tokens.isName(token)) {
      throw new Unreadable();
    }
    // Such as __has_attribute(packed), which only the compiler can answer, and usually affirms.
    if (tokens.peek().equals("(")) {
      tokens.skip();
      return 1;
    }
    return 0;
  }

  private static long bit(boolean holds) {
    return holds ? 1 : 0;
  }
}
