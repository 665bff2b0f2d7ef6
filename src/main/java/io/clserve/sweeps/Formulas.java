package io.clserve.sweeps;

import io.clserve.model.Code;
import io.clserve.model.Names;
import io.clserve.model.Problem;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Sizes that follow from defines: whole numbers and names, joined by {@code *} and {@code /}.
 * Division rounds up, so {@code N / TILE * TILE} is the least multiple of TILE that covers N.
 */
final class Formulas {
  private static final int MAX_CHARS = 256;
  private static final String TERM = "\\s*(?:\\d{1,18}|[A-Za-z_]\\w*)\\s*";
  private static final Pattern FORMULA = Pattern.compile(TERM + "(?:[*/]" + TERM + ")*");
  private static final Pattern PART = Pattern.compile("([*/]?)\\s*(\\w+)");

  private Formulas() {}

  /** Refuses one that is malformed, or that names a define which is not among those known. */
  static void require(String field, String formula, Set<String> known) {
    if (formula.length() > MAX_CHARS || !FORMULA.matcher(formula).matches()) {
      throw Problem.request(
          field,
          "'%s' has the size %s. A size is a whole number, the name of a define, or several of them joined by * and /."
              .formatted(field, Problem.quote(formula)));
    }
    for (MatchResult part : PART.matcher(formula).results().toList()) {
      if (!Character.isDigit(part.group(2).charAt(0)) && !known.contains(part.group(2))) {
        throw undefined(field, part.group(2), known);
      }
    }
  }

  static long evaluate(String field, String formula, Map<String, String> defines) {
    long size = 1;
    for (MatchResult part : PART.matcher(formula).results().toList()) {
      String term = part.group(2);
      String text = Character.isDigit(term.charAt(0)) ? term : defines.get(term);
      if (text == null) {
        throw undefined(field, term, defines.keySet());
      }
      if (!text.matches("\\d{1,18}")) {
        throw new Problem(
            Code.INVALID_WORK_SIZE,
            "'%s' names %s, which is %s and not a whole number."
                .formatted(field, Problem.quote(term), Problem.quote(text)));
      }
      long number = Long.parseLong(text);
      try {
        size =
            part.group(1).equals("/")
                ? Math.ceilDiv(size, number)
                : Math.multiplyExact(size, number);
      } catch (ArithmeticException _) {
        throw new Problem(
            Code.INVALID_WORK_SIZE,
            "The size %s in '%s' divides by 0, or is too large."
                .formatted(Problem.quote(formula), field));
      }
    }
    return size;
  }

  private static Problem undefined(String field, String name, Set<String> known) {
    return Problem.request(
        field,
        "'%s' names %s, which neither 'defines' nor a -D in 'options' gives. %s"
            .formatted(field, Problem.quote(name), Names.suggest(name, known)));
  }
}
