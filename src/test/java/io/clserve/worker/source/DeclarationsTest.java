package io.clserve.worker.source;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeclarationsTest {
  /** The members of S, each with a pair of brackets for each dimension. */
  private static String members(String source, Map<String, String> headers) {
    var declarations =
        new Declarations(new ProgramText(source, headers, List.of("inc")), Map.of("DRIVER", 120));
    return declarations.fields(declarations.type("S")).stream()
        .map(field -> field.name() + "[]".repeat(field.type().rank()))
        .collect(joining(" "));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '@',
      quoteCharacter = '`',
      textBlock =
          """
          typedef struct S S; struct S { unsigned long long a, *b, c[2][N + 1]; };                 @ a b c[][]
          typedef float Row[4]; typedef struct { Row a, b[2], *c; const volatile int d } S;        @ a[] b[][] c d
          typedef struct { union { struct { int a, b; }; int2 c; }; struct T { int x; }; } S;      @ a b c
          typedef struct __attribute__((packed)) T { int a __attribute__((aligned(8))); } *P, S;   @ a
          void f() { typedef struct { int inner; } S; } typedef struct { int a; } S;               @ a
          constant char s[] = "/* {"; typedef struct { int a; /* int b; */ // int c; ¶ } S;        @ a
          typedef struct { // goes on \\¶ int a; ¶ int b\\¶c; } S;                                 @ bc
          typedef struct { int a; int b : 1; } S;                                                  @ ``
          ¶#define V(T, ...) typedef struct { T __VA_ARGS__; } S; ¶ V(int, a,¶ b)                  @ a b
          ¶#define CAT(a, b) a##b ¶#define F(x) int x; ¶#define G F ¶ typedef struct { G(CAT(a, 1)) CAT(, F)(b) } S; @ a1 b
          ¶#define ALL(X) X(a) X(b) ¶#define ONE(n) int n; ¶#define a a ¶ typedef struct { ALL(ONE) } S; @ a b
          ¶#define a b ¶#undef a ¶#define c(x) x ¶ typedef struct { int a, c; } S;                 @ a c
          typedef struct { ¶#if 0 ¶#if 1 ¶ int a; ¶#else ¶ int b; ¶#endif ¶#elif DRIVER >= 110 && !defined X ¶ int c; ¶#else ¶ int d; ¶#endif ¶ } S; @ c
          typedef struct { int a; ¶#if (1 << 2) + 0x10 * 2 == 36 ? 010 - 8 : 1 ¶ int b; ¶#endif ¶ } S; @ a
          """)
  void findsTheMembersThatACompilerWould(String source, String expected) {
    assertThat(members(source.replace("¶", "\r\n"), Map.of())).isEqualTo(expected);
  }

  @Test
  void headersAreFoundBesideTheirIncluderAndInTheFolders() {
    var headers =
        Map.of(
            "lib/a.h",
            "#pragma once\n#include \"b.h\"\n#include \"../top.h\"",
            "lib/b.h",
            "int beside;",
            "b.h",
            "int wrong;",
            "top.h",
            "int top;",
            "inc/c.h",
            "int folder;");

    String source =
        """
        typedef struct {
        #include "lib/a.h"
        #include "lib/a.h"
        #define C <c.h>
        #include C
        } S;
        """;

    assertThat(members(source, headers)).isEqualTo("beside top folder");
  }

  @Test
  void whatComesBeforeAnEndlessExpansionIsKept() {
    String doubling =
        IntStream.range(0, 60)
            .mapToObj(n -> "#define M%d M%d M%2$d\n".formatted(n + 1, n))
            .collect(joining());

    assertThat(members("typedef struct { int a; } S;\n" + doubling + "M60", Map.of()))
        .isEqualTo("a");
  }

  @Test
  void noSequenceOfTokensBreaksIt() {
    String[] tokens =
        "typedef struct union enum S a ( ) { } [ ] ; , * # ## ... \" ' /* \\ 1 defined __attribute__ \n \n#define~ \n#define~a( \n#if~ \n#else\n \n#endif\n \n#include~"
            .split(" ", -1);
    var random = new Random(1);
    for (int round = 0; round < 5000; round++) {
      String source =
          random
              .ints(30, 0, tokens.length)
              .mapToObj(index -> tokens[index].replace('~', ' '))
              .collect(joining(" "));

      assertThatCode(() -> members(source, Map.of())).as(source).doesNotThrowAnyException();
    }
  }
}
