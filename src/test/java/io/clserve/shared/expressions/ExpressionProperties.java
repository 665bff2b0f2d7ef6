package io.clserve.shared.expressions;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ExpressionProperties {
  private static final String[] ATOMS =
      "0 1 2 3 5 7 8 63 64 100 a b c a b c 4294967296 3037000500 9223372036854775807 0.5 2.25"
          .split(" ");
  private static final String[] OPERATORS =
      "+ - * / // % + - * / // % ** << >> & | ^ < <= > >= == != and or".split(" ");
  private static final String[] SCRAPS =
      ("( ) ( ) , - + * ** / // << ! && = . 1 0 9e999 1e 0x 99999999999999999999 .5 a b nope not or"
              + " min( abs( sqrt( log2( len( shape( x ' \" \\ \0 \n \t é 😀 \ud800 ٣ %s")
          .split(" ", -1);

  private final Random random = new Random(14);
  private final Scope scope = new Scope();

  ExpressionProperties() {
    scope.variable("a").set(12);
    scope.variable("b").set(-5);
    scope.variable("c").set(Long.MIN_VALUE);
  }

  private String any(String... choices) {
    return choices[random.nextInt(choices.length)];
  }

  /** Parentheses are rare, so that precedence decides. */
  private String expression(int depth) {
    return switch (depth == 0 ? 0 : random.nextInt(12)) {
      case 0 -> any(ATOMS);
      case 1 -> "(" + any("", "not ") + expression(depth - 1) + ")";
      case 2 -> any("-", "-", "+", "~") + expression(depth - 1);
      case 3 -> any("abs(", "floor(", "ceil(") + expression(depth - 1) + ")";
      case 4 -> any("min(", "max(") + expression(depth - 1) + ", " + expression(depth - 1) + ")";
      default -> expression(depth - 1) + " " + any(OPERATORS) + " " + expression(depth - 1);
    };
  }

  private String outcome(String text, Division division) {
    try {
      Value value = Expression.parse(text).bind(scope, division).value();
      return value instanceof Value.Real(double real) ? "float " + real : value.toString();
    } catch (ExpressionException e) {
      assertThat(e.getMessage()).startsWith("The expression '").endsWith(".");
      return "refused";
    }
  }

  @Test
  void agreesWithPython(@TempDir Path folder) throws IOException {
    List<String> texts =
        Stream.generate(() -> expression(1 + random.nextInt(3))).limit(5000).toList();
    Path input = Files.write(folder.resolve("expressions"), texts);
    for (Division division : Division.values()) {
      Process python =
          new ProcessBuilder("python3", "src/test/resources/evaluate.py", division.name())
              .redirectInput(input.toFile())
              .redirectError(ProcessBuilder.Redirect.INHERIT)
              .start();
      List<String> answers = python.inputReader().lines().toList();

      assertThat(answers).hasSameSizeAs(texts);
      assertThat(answers.stream().filter("refused"::equals)).hasSizeBetween(100, 2000);
      for (int i = 0; i < texts.size(); i++) {
        String answer = answers.get(i);
        String ours = outcome(texts.get(i), division);
        if (answer.startsWith("float ") && ours.startsWith("float ")) {
          double expected = Double.parseDouble(answer.substring(6));
          assertThat(Math.abs(Double.parseDouble(ours.substring(6)) - expected))
              .as(texts.get(i))
              .isLessThanOrEqualTo(1e-12 * Math.abs(expected));
        } else {
          assertThat(ours).as("%s, %s", texts.get(i), division).isEqualTo(answer);
        }
      }
    }
  }

  @Test
  void aSizeOfProductsAndQuotientsRoundsUpFromLeftToRight() {
    for (int i = 0; i < 2000; i++) {
      long size = random.nextInt(1 << 20);
      var text = new StringBuilder(" " + size);
      for (int terms = random.nextInt(6); terms > 0; terms--) {
        int term = 1 + random.nextInt(64);
        boolean divides = random.nextBoolean();
        size = divides ? (size + term - 1) / term : size * term;
        text.append(divides ? "/" : " * 0").append(term);
      }

      assertThat(outcome(text.toString(), Division.ROUND_UP)).isEqualTo(Long.toString(size));
    }
  }

  @Test
  void anyTextGivesAValueOrARefusal() {
    int values = 0;
    for (int i = 0; i < 20_000; i++) {
      var text = new StringBuilder(expression(random.nextInt(4)));
      for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
        int at = random.nextInt(text.length() + 1);
        int times = random.nextInt(50) == 0 ? random.nextInt(1200) : 1;
        text.replace(at, at + random.nextInt(3), any(SCRAPS).repeat(times));
      }
      values += outcome(text.toString(), Division.EXACT).equals("refused") ? 0 : 1;
    }

    assertThat(values).isBetween(200, 19_000);
  }
}
