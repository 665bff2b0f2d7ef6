package io.clserve.server.formats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.clserve.shared.model.Problem;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class YamlTest {
  private static String json(String yaml) {
    return Texts.decode(Yaml.toJson(Texts.encode(yaml)));
  }

  @Test
  void followsAliasesAndMerges() {
    assertThat(json("[&a {n: 1}, *a, {<<: *a, n: 2}, '!n', n != 1]"))
        .isEqualTo("[{\"n\":1},{\"n\":1},{\"n\":2},\"!n\",\"n != 1\"]");
  }

  @ParameterizedTest
  @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          a: &a {<<: *a}       | column 12: an alias stands inside
          a: &a {b: {<<: *a}}  | an alias stands inside
          a: &a [*a]           | an alias stands inside
          require: ! (N > 2)   | in quotes
          require: !(N>2) && M | a tag
          {a: 1, a: 2}         | column 8: 'a' is given twice
          """)
  void namesThePlaceAndTheCause(String yaml, String words) {
    assertThatThrownBy(() -> json(yaml)).isInstanceOf(Problem.class).hasMessageContaining(words);
  }

  @Test
  void refusesDeepNesting() {
    assertThatThrownBy(() -> json("[".repeat(100_000))).hasMessageContaining("nested over");
  }
}
