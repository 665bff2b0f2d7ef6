package io.clserve.shared.expressions;

import static java.util.Objects.requireNonNull;

import io.clserve.shared.expressions.Node.Relation;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Recursive descent over Python's grammar, from the operators that bind least to those most. */
final class Parser {
  private static final String DECIMAL = "(?:\\d++\\.?\\d*+|\\.\\d++)(?:[eE][-+]?\\d++)?";
  private static final Pattern TOKEN =
      Pattern.compile(
          "\\s*+(0[xX]\\p{XDigit}++|" + DECIMAL + "|\\w++|\\*\\*|//|<<|>>|[<>=!]=|&&|\\|\\||.|)",
          Pattern.DOTALL);
  private static final Pattern NUMBER = Pattern.compile("\\.?\\d.*");

  /** A buffer's name may hold more than a name of the language, such as {@code layer.0.bias}. */
  private static final Pattern DATA =
      Pattern.compile("\\s*+(?:(['\"])(?<quoted>.+?)\\1|(?<bare>[^\\s,()'\"]++))");

  private static final Map<String, Relation> RELATIONS =
      Map.of(
          "==", Relation.EQUAL,
          "!=", Relation.UNEQUAL,
          "<", Relation.LESS,
          "<=", Relation.AT_MOST,
          ">", Relation.GREATER,
          ">=", Relation.AT_LEAST);
  private static final List<Map<String, BinaryOperation>> LEVELS =
      List.of(
          Map.of("|", BinaryOperation.OR),
          Map.of("^", BinaryOperation.XOR),
          Map.of("&", BinaryOperation.AND),
          Map.of("<<", BinaryOperation.SHIFT_LEFT, ">>", BinaryOperation.SHIFT_RIGHT),
          Map.of("+", BinaryOperation.ADD, "-", BinaryOperation.SUBTRACT),
          Map.of(
              "*", BinaryOperation.MULTIPLY,
              "/", BinaryOperation.DIVIDE,
              "//", BinaryOperation.FLOOR_DIVIDE,
              "%", BinaryOperation.MODULO));

  private final String text;
  private final Matcher tokens;
  private final List<String> names = new ArrayList<>();
  private final Set<Measure> measures = new LinkedHashSet<>();

  /** The next token, which is empty at the end. */
  private String token = "";

  private int tokenStart;
  private int depth;
  private int floorDepth;
  private boolean floorsAQuotient;

  Parser(String text) {
    this.text = text;
    this.tokens = TOKEN.matcher(text);
  }

  Expression parse() {
    if (text.length() > Expression.MAX_CHARS) {
      throw Expression.failure(
          text,
          "is over the limit of %d characters. Name its parts in 'let'."
              .formatted(Expression.MAX_CHARS));
    }
    moveTo(0);
    Node root = or();
    if (!token.isEmpty()) {
      throw unexpected("an operator");
    }
    return new Expression(text, root, List.copyOf(names), List.copyOf(measures), floorsAQuotient);
  }

  private Node or() {
    Node node = and();
    while (accept("or") || accept("||")) {
      node = new Node.Logical(true, node, and());
    }
    return node;
  }

  private Node and() {
    Node node = not();
    while (accept("and") || accept("&&")) {
      node = new Node.Logical(false, node, not());
    }
    return node;
  }

  private Node not() {
    return accept("not") || accept("!")
        ? new Node.Unary(UnaryOperation.NOT, nested(this::not))
        : comparison();
  }

  private Node comparison() {
    var operands = new ArrayList<>(List.of(binary(0)));
    var relations = new ArrayList<Relation>();
    while (RELATIONS.containsKey(token)) {
      relations.add(RELATIONS.get(next()));
      operands.add(binary(0));
    }
    return relations.isEmpty() ? operands.getFirst() : new Node.Chain(operands, relations);
  }

  private Node binary(int level) {
    if (level == LEVELS.size()) {
      return signed();
    }
    Node node = binary(level + 1);
    while (LEVELS.get(level).containsKey(token)) {
      BinaryOperation operation = requireNonNull(LEVELS.get(level).get(next()));
      floorsAQuotient |= floorDepth > 0 && operation == BinaryOperation.DIVIDE;
      node = new Node.Binary(operation, node, binary(level + 1));
    }
    return node;
  }

  private Node signed() {
    if (accept("+")) {
      return nested(this::signed);
    }
    if (accept("-")) {
      return new Node.Unary(UnaryOperation.NEGATE, nested(this::signed));
    }
    if (accept("~")) {
      return new Node.Unary(UnaryOperation.INVERT, nested(this::signed));
    }
    Node base = atom();
    return accept("**") ? new Node.Binary(BinaryOperation.POWER, base, nested(this::signed)) : base;
  }

  private Node atom() {
    if (accept("(")) {
      Node inner = nested(this::or);
      expect(")");
      return inner;
    }
    if (token.equals("True") || token.equals("False")) {
      return new Node.Literal(new Value.Whole(next().equals("True") ? 1 : 0));
    }
    if (NUMBER.matcher(token).matches()) {
      return new Node.Literal(number(next()));
    }
    if (!Expression.isName(token)) {
      throw unexpected("a number, a name or '('");
    }
    String name = next();
    if (!accept("(")) {
      return name(name);
    }
    Node call = nested(() -> call(name));
    expect(")");
    return call;
  }

  private Value number(String digits) {
    try {
      if (digits.regionMatches(true, 0, "0x", 0, 2)) {
        return new Value.Whole(Long.decode(digits));
      }
      return digits.chars().allMatch(Character::isDigit)
          ? new Value.Whole(Long.parseLong(digits))
          : Arithmetic.real(Double.parseDouble(digits));
    } catch (NumberFormatException | Arithmetic.Undefined _) {
      throw Expression.failure(text, "has a number that overflows 64 bits.");
    }
  }

  private Node call(String function) {
    return switch (function) {
      case "abs" -> new Node.Unary(UnaryOperation.ABS, or());
      case "floor" -> floor();
      case "ceil" -> new Node.Unary(UnaryOperation.CEIL, or());
      case "log2" -> new Node.Unary(UnaryOperation.LOG2, or());
      case "sqrt" -> new Node.Unary(UnaryOperation.SQRT, or());
      case "min" -> extreme(BinaryOperation.MIN);
      case "max" -> extreme(BinaryOperation.MAX);
      case "len" -> measure(new Measure(data(), null));
      case "shape" -> measure(new Measure(data(), axis()));
      default ->
          throw Expression.failure(
              text,
              "calls the unknown function '%s'. The functions are: min, max, abs, floor, ceil, log2, sqrt, len, shape."
                  .formatted(function));
    };
  }

  private Node floor() {
    floorDepth++;
    Node operand = or();
    floorDepth--;
    return new Node.Unary(UnaryOperation.FLOOR, operand);
  }

  private Node extreme(BinaryOperation operation) {
    Node node = or();
    expect(",");
    do {
      node = new Node.Binary(operation, node, or());
    } while (accept(","));
    return node;
  }

  private String data() {
    Matcher data = DATA.matcher(text).region(tokenStart, text.length());
    if (!data.lookingAt()) {
      throw unexpected("the name of an argument or a buffer");
    }
    moveTo(data.end());
    return data.group(data.group("bare") == null ? "quoted" : "bare");
  }

  private int axis() {
    expect(",");
    int sign = accept("-") ? -1 : 1;
    if (!token.matches("\\d{1,9}")) {
      throw unexpected("the number of an axis");
    }
    return sign * Integer.parseInt(next());
  }

  private Node measure(Measure measure) {
    measures.add(measure);
    return name(measure.name());
  }

  private Node name(String name) {
    if (!names.contains(name)) {
      names.add(name);
    }
    return new Node.Name(names.indexOf(name), name);
  }

  private Node nested(Supplier<Node> part) {
    if (++depth > Expression.MAX_DEPTH) {
      throw Expression.failure(
          text,
          "nests deeper than the limit of %d. Name its parts in 'let'."
              .formatted(Expression.MAX_DEPTH));
    }
    Node node = part.get();
    depth--;
    return node;
  }

  private boolean accept(String wanted) {
    boolean found = token.equals(wanted);
    if (found) {
      next();
    }
    return found;
  }

  private void expect(String wanted) {
    if (!accept(wanted)) {
      throw unexpected("'" + wanted + "'");
    }
  }

  private String next() {
    String taken = token;
    moveTo(tokenStart + token.length());
    return taken;
  }

  private void moveTo(int position) {
    // The pattern matches anywhere, if only the empty token at the end.
    tokens.find(position);
    token = tokens.group(1);
    tokenStart = tokens.start(1);
  }

  private ExpressionException unexpected(String wanted) {
    return Expression.failure(
        text,
        token.isEmpty()
            ? "ends where %s should follow.".formatted(wanted)
            : "has '%s' at character %d, where %s should be."
                .formatted(token, tokenStart + 1, wanted));
  }
}
