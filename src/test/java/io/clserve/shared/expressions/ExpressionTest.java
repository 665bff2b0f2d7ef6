package io.clserve.shared.expressions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExpressionTest {
  private static Evaluator bound(String text) {
    var scope = new Scope();
    scope.variable("n").set(10);
    scope.variable("len(layer.0)").set(12);
    scope.variable("shape(x, -1)").set(3);
    scope.variable("T").setMacro("float");
    return Expression.parse(text).bind(scope, Division.EXACT);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          n / 4 * 4; 10
          n / 4; 5/2
          -n // 4; -3
          -n % 4; 2
          -2 ** 2; -4
          2 ** 3 ** 2; 512
          2 ** -2; 1/4
          1 << 2 + 1; 8
          n & 3 == 2; 1
          32 <= n * 4 <= 39; 0
          n > 99 && 1 // 0; 0
          0 || n; 10
          !n == 3; 1
          T or 1 if 0; has 'if' at character 8
          1 or T; 1
          0x10 + 010 + True; 27
          n * 0.25; 2.5
          -7.5 // 2; -4.0
          -7.5 % 2; 0.5
          1 << log2(8.0); 8
          ceil(log2(n)); 4
          sqrt(3037000499 ** 2); 3037000499
          max(1, n, 3) + min(n, 1 / 2); 21/2
          len( layer.0 ) + len("layer.0") * shape(x,-1); 48
          -9223372036854775807 - 1; -9223372036854775808
          n // (n - 10); 'n // (n - 10)' divides by zero, where n = 10.
          n ** 19; overflows 64 bits, where n = 10.
          2 ** 2 ** 62; overflows 64 bits.
          9223372036854775808; has a number that overflows 64 bits.
          1e308 * n; overflows 64 bits
          (n / 4) << 1; has 5/2 in place of a whole number (// rounds down, and ceil() up)
          T * 2; needs T to be a number, where T = 'float'.
          m + 1; has the unknown name 'm'.
          n = 3; has '=' at character 3, where an operator should be.
          (n + 1; ends where ')' should follow.
          n.getClass(); has '.' at character 2
          exec(n); calls the unknown function 'exec'.
          log2(0); takes the logarithm of 0.
          sqrt(-n); takes a root of the negative number -10
          """)
  void givesPythonsValueOrSaysWhyNot(String text, String expected) {
    if (expected.contains(" ")) {
      assertThatThrownBy(() -> bound(text).value())
          .isInstanceOf(ExpressionException.class)
          .hasMessageContaining(expected);
    } else {
      assertThat(bound(text).value()).hasToString(expected);
    }
  }

  @Test
  void refusesAFractionWhereAWholeNumberIsNeeded() {
    assertThat(bound("n * 0.5").whole()).isEqualTo(5);
    assertThatThrownBy(() -> bound("n / 4").whole())
        .hasMessage(
            "The expression 'n / 4' is 5/2, where n = 10. A whole number is needed: use // to round"
                + " down, or ceil() to round up.");
  }

  @Test
  void followsItsVariables() {
    var scope = new Scope();
    Scope.Variable t = scope.variable("t");
    Evaluator evaluator = Expression.parse("t * 2 > 3").bind(scope, Division.EXACT);

    t.set(1);
    assertThat(evaluator.holds()).isFalse();
    t.set(new Value.Real(1.75));
    assertThat(evaluator.holds()).isTrue();
  }

  @Test
  void listsWhatItUses() {
    Expression expression = Expression.parse("b * len(x) + a - b + shape(y, 1)");

    assertThat(expression.names()).containsExactly("b", "len(x)", "a", "shape(y, 1)");
    assertThat(expression.measures()).containsExactly(new Measure("x", null), new Measure("y", 1));
  }

  @ParameterizedTest
  @CsvSource({
    "16, 16",
    "0x10u, 16",
    "(-3L), -3",
    "010, 10",
    "-08, -8",
    "0.5f, 0.5",
    "float4,",
    "2*N,"
  })
  void readsMacrosThatAreNumbers(String macro, String value) {
    assertThat(String.valueOf(Scope.macroValue(macro))).isEqualTo(String.valueOf(value));
  }

  @Test
  void takesAllUpToItsLimits() {
    assertThat(bound("1" + "+1".repeat(511) + " ").whole()).isEqualTo(512);
    assertThat(bound("(".repeat(32) + "n" + ")".repeat(32)).whole()).isEqualTo(10);
    assertThatThrownBy(() -> bound("1" + "+1".repeat(512))).hasMessageContaining("1024 characters");
    for (String opening : new String[] {"(", "-", "not ", "2**", "abs("}) {
      assertThatThrownBy(() -> bound(opening.repeat(33) + "1")).hasMessageContaining("limit of 32");
    }
  }
}
