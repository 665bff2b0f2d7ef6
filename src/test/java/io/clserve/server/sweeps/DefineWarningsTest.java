package io.clserve.server.sweeps;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.server.programs.ProgramSource;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DefineWarningsTest {
  /** A semicolon stands for the end of a line. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          x = T                                      |          |
          x = U                                      | -DU=T*2  |
          ;#ifndef T;#define T 4;#endif;x = T        |          |
          ;#if !defined(T);#define T 4;#endif        |          |
          ;#ifdef T;#else;#define T 4;#endif         |          |
          x = T /* ;#define T 4; */ // #define T 4   |          |
          ;#if 0;#define T 4;#endif;x = T            |          |
          ;#define T 4;x = T                         |          | overrides
          ;  #  define \\;T 4                        |          | overrides
          ;#ifdef T;#undef T;#endif;#define T 4      |          | overrides
          ;#ifndef GUARD;#define T 4;#endif          |          | overrides
          x = TT + T2 // T;printf("T")               |          | nowhere
          """)
  void findsADefineThatCannotChangeTheKernel(String text, String options, String word) {
    for (String lineEnd : List.of("\n", "\r\n")) {
      String code = text.replace(";", lineEnd);
      String given = options == null ? "" : options;
      for (ProgramSource program :
          List.of(
              new ProgramSource(code, given, Map.of()),
              new ProgramSource("", given, Map.of("a.h", code)))) {
        assertThat(DefineWarnings.of(Map.of("T", Set.of("1")), List.of(program)))
            .hasSize(word == null ? 0 : 1)
            .allMatch(warning -> warning.contains(word));
      }
    }
  }
}
