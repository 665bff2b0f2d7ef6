package io.clserve.server.formats;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Client;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Data is found again in the text that it came in, whatever stands before it. */
class JsonInputTest {
  private static final List<String> CHARACTERS = List.of("a", " ", "é", "€", "😀", "\\n");

  @ParameterizedTest
  @CsvSource({
    "UTF-8,false",
    "UTF-8,true",
    "UTF-16LE,true",
    "UTF-16BE,true",
    "UTF-32LE,true",
    "ISO-8859-1,false"
  })
  void valuesAreReadFromABodyThatStaysIntact(Charset charset, boolean marked) {
    var random = new Random(1);
    for (int round = 0; round < 300; round++) {
      List<String> numbers = random.ints(random.nextInt(600)).mapToObj(Integer::toString).toList();
      var bytes = new byte[random.nextInt(5000)];
      random.nextBytes(bytes);
      // Around the size of the parser's buffer, where an offset would go wrong.
      String filler =
          "x".repeat(3900 - round % 100)
              + random
                  .ints(round % 7 * 20L, 0, CHARACTERS.size())
                  .mapToObj(CHARACTERS::get)
                  .collect(joining());
      byte[] body =
          "%s{\"text\": \"%s\", \"a\": [%s],\r\n\"more\": \"%2$s\", \"b\": {\"base64\": \"%s\"}}"
              .formatted(marked ? "\ufeff" : "", filler, numbers, Samples.base64(bytes))
              .getBytes(charset);
      byte[] original = body.clone();

      Map<String, ArgumentValue> values = read(body);

      assertThat(texts(values.get("a"))).isEqualTo(numbers);
      try (var arena = Arena.ofConfined()) {
        assertThat(
                ((Content.Raw) values.get("b").content())
                    .bytes()
                    .in(arena)
                    .toArray(ValueLayout.JAVA_BYTE))
            .isEqualTo(bytes);
      }
      assertThat(body).isEqualTo(original);
    }
  }

  @Test
  void everySpellingOfANumberIsFoundAgain() {
    byte[] body =
        "{\"a\": [[true, false, \" +1 \"], [NaN, -Infinity, \"\\u0032\"]], \"b\": [3]}"
            .getBytes(StandardCharsets.UTF_8);

    assertThat(texts(read(body).get("a"))).containsExactly("1", "0", "+1", "NaN", "-Infinity", "2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"bogus", "UTF-16", "ISO-8859-1"})
  void anXmlDeclarationIsOnlyText(String encoding) {
    byte[] xml =
        "<?xml version=\"1.0\" encoding=\"%s\"?><a/>"
            .formatted(encoding)
            .getBytes(StandardCharsets.UTF_8);
    Client client = Server.shared().client();

    client
        .post("/v1/executions", "application/json", xml)
        .problem(400, "invalid-request", "not valid JSON");
    client
        .post("/v1/programs", "application/json", xml)
        .problem(400, "invalid-request", "not valid JSON");
    client.post("/v1/programs", "text/plain", xml).problem(422, "build-failed");
  }

  private static Map<String, ArgumentValue> read(byte[] body) {
    var values = new HashMap<String, ArgumentValue>();
    return JsonInput.read(
        MemorySegment.ofArray(body),
        "body",
        in -> {
          in.members(
              "body",
              name -> {
                if (in.isString()) {
                  in.skip();
                } else {
                  values.put(name, in.value());
                }
              });
          return values;
        });
  }

  private static List<String> texts(ArgumentValue value) {
    var texts = new ArrayList<String>();
    ((Content.Numbers) value.content()).texts().forEach(texts::add);
    return texts;
  }
}
