package io.clserve.shared.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NamesTest {
  private static final List<String> KNOWN =
      List.of("args", "global", "local", "length", "timeoutMs", "float16", "float32");

  @ParameterizedTest
  @CsvSource({
    "arsg, args",
    "GLOBAL, global",
    "lenght, length",
    "global_size, global",
    "timeout, timeoutMs"
  })
  void aCloseNameIsSuggested(String wrong, String meant) {
    assertThat(Names.suggest(wrong, KNOWN)).startsWith("Did you mean '" + meant + "'?");
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy", "re", "float", "weights", ""})
  void otherwiseTheChoicesAreOnlyListed(String wrong) {
    assertThat(Names.suggest(wrong, KNOWN)).startsWith("The choices are: args, global");
  }

  @Test
  void oneLetterIsNotCloseToAnother() {
    assertThat(Names.closest("x", List.of("o", "n"))).isEmpty();
    assertThat(Names.closest("N", List.of("o", "n"))).contains("n");
    assertThat(Names.closest("x", List.of("o", "xs"))).contains("xs");
  }
}
