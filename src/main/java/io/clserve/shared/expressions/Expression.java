package io.clserve.shared.expressions;

import io.clserve.shared.model.Names;
import java.util.Collection;
import java.util.List;
import java.util.OptionalLong;
import java.util.regex.Pattern;

/** A parsed expression. It is immutable, and equal to any other of the same text. */
public final class Expression {
  public static final int MAX_CHARS = 1024;

  /** How deep parentheses, calls, signs and powers may nest. */
  public static final int MAX_DEPTH = 32;

  private static final int QUOTED_CHARS = 200;
  private static final Pattern NAME = Pattern.compile("[A-Za-z_]\\w*");
  private static final List<String> KEYWORDS = List.of("and", "or", "not", "True", "False");

  private final String text;
  private final Node root;
  private final List<String> names;
  private final List<Measure> measures;
  private final boolean floorsAQuotient;

  Expression(
      String text, Node root, List<String> names, List<Measure> measures, boolean floorsAQuotient) {
    this.text = text;
    this.root = root;
    this.names = names;
    this.measures = measures;
    this.floorsAQuotient = floorsAQuotient;
  }

  /**
   * Parses any text.
   *
   * @throws ExpressionException if it is malformed, or over a limit
   */
  public static Expression parse(String text) {
    return new Parser(text).parse();
  }

  public static Expression of(long number) {
    return new Expression(
        Long.toString(number),
        new Node.Literal(new Value.Whole(number)),
        List.of(),
        List.of(),
        false);
  }

  /** Whether an expression can refer to something of this name. */
  public static boolean isName(String text) {
    return NAME.matcher(text).matches() && !KEYWORDS.contains(text);
  }

  public String text() {
    return text;
  }

  /** What it needs from a scope, in the order of first use. Its measures' names are among them. */
  public List<String> names() {
    return names;
  }

  public List<Measure> measures() {
    return measures;
  }

  /** Whether it has a {@code /} inside {@code floor()}. */
  public boolean floorsAQuotient() {
    return floorsAQuotient;
  }

  /**
   * Looks its names up, once. The evaluator follows later changes to their values.
   *
   * @throws ExpressionException if the scope lacks one
   */
  public Evaluator bind(Scope scope, Division division) {
    return new Evaluator(this, scope, division);
  }

  /** Its value, if it is a whole number and nothing else. */
  public OptionalLong literal() {
    return root instanceof Node.Literal(Value.Whole(long number))
        ? OptionalLong.of(number)
        : OptionalLong.empty();
  }

  /** The failure for one of its names that is not among those known. */
  public ExpressionException unknown(String name, Collection<String> known) {
    String advice =
        known.isEmpty()
            ? "Define it in 'let', or with -D in 'options'."
            : Names.suggest(name, known);
    return new ExpressionException(
        sentence(text, "has the unknown name '%s'. %s".formatted(name, advice)), true);
  }

  /** A failure whose complaint continues a sentence that starts with the expression. */
  public ExpressionException failure(String complaint) {
    return failure(text, complaint);
  }

  Node root() {
    return root;
  }

  static ExpressionException failure(String text, String complaint) {
    return new ExpressionException(sentence(text, complaint), false);
  }

  private static String sentence(String text, String complaint) {
    String shown = text.length() > QUOTED_CHARS ? text.substring(0, QUOTED_CHARS) + "..." : text;
    return "The expression '" + shown + "' " + complaint;
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Expression that && text.equals(that.text);
  }

  @Override
  public int hashCode() {
    return text.hashCode();
  }

  @Override
  public String toString() {
    return text;
  }
}
