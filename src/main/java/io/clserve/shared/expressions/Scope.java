package io.clserve.shared.expressions;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Names and their present values. It is for one thread, as are the evaluators bound to it. */
public final class Scope {
  private static final Pattern C_NUMBER =
      Pattern.compile(
          "[\\s(]*+(?:(?<whole>[-+]?(?:(?<hex>0[xX])\\p{XDigit}++|\\d++))[uUlL]{0,3}"
              + "|(?<real>[-+]?(?:\\d++\\.?\\d*+|\\.\\d++)(?:[eE][-+]?\\d++)?)[fFhH]?)[\\s)]*+");

  /** A name's place. Setting a whole number allocates nothing. */
  public static final class Variable {
    private long whole = Node.NOT_WHOLE;
    private @Nullable Value other;
    private String text = "";

    private Variable() {}

    public void set(long value) {
      whole = value;
      other = value == Node.NOT_WHOLE ? new Value.Whole(value) : null;
    }

    public void set(Value value) {
      whole = value instanceof Value.Whole(long number) ? number : Node.NOT_WHOLE;
      other = value;
    }

    /** Sets it to a C macro's text. If that is no number, an expression that reads it fails. */
    public void setMacro(String macro) {
      Value value = macroValue(macro);
      if (value != null) {
        set(value);
      } else {
        whole = Node.NOT_WHOLE;
        other = null;
        text = macro;
      }
    }

    /** Null while it has no number. */
    public @Nullable Value value() {
      return whole == Node.NOT_WHOLE ? other : new Value.Whole(whole);
    }

    long whole() {
      return whole;
    }

    @Override
    public String toString() {
      Value value = value();
      return value == null ? "'" + text + "'" : value.toString();
    }
  }

  private final Map<String, Variable> variables = new LinkedHashMap<>();

  /** The variable of this name, which is added if it is new. */
  public Variable variable(String name) {
    return variables.computeIfAbsent(name, _ -> new Variable());
  }

  /** Makes a name stand for the same variable as in another scope. */
  void share(String name, Scope other) {
    variables.put(name, other.variable(name));
  }

  public boolean has(String name) {
    return variables.containsKey(name);
  }

  public Set<String> names() {
    return Collections.unmodifiableSet(variables.keySet());
  }

  /**
   * The number that a macro such as {@code 16}, {@code 0x10u} or {@code (0.5f)} is, or null. As in
   * an expression, a leading zero makes nothing octal.
   */
  public static @Nullable Value macroValue(String macro) {
    Matcher number = C_NUMBER.matcher(macro);
    if (!number.matches()) {
      return null;
    }
    try {
      String whole = number.group("whole");
      return whole != null
          ? new Value.Whole(
              number.group("hex") != null ? Long.decode(whole) : Long.parseLong(whole))
          : Arithmetic.real(Double.parseDouble(number.group("real")));
    } catch (NumberFormatException | Arithmetic.Undefined _) {
      return null;
    }
  }
}
