package io.clserve.server.web;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Form;
import io.clserve.testing.Kernels;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Random;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A damaged body gets the right answer or a 4xx, and leaves nothing behind. */
class DamagedBodiesTest {
  private static final byte[] DATA = Samples.ints(1, 2, 3, 4);
  private static final List<String> NUMBERS =
      List.of(
          "0",
          "-1",
          "3",
          "17",
          "1e9",
          "4294967296",
          "9223372036854775807",
          "99999999999999999999",
          "null",
          "[]");

  private final Client client = Server.shared().client().accept("application/json");

  /** It runs nothing, so that whatever is accepted must come back unchanged. */
  private final String request =
      "{\"program\":\"%s\",\"global\":0,\"args\":{\"n\":0%%s}}"
          .formatted(
              client
                  .run(Kernels.ADD, "'global': 0, 'args': [[], 0]")
                  .ok()
                  .get("program")
                  .asString());

  @ParameterizedTest
  @ValueSource(strings = {"json", "safetensors", "npy", "multipart"})
  void damageNeverGivesAServerErrorOrOtherValues(String format) {
    var random = new Random(format.hashCode());
    int refused = 0;
    for (int i = 0; i < 400; i++) {
      Answer answer =
          switch (format) {
            case "json" ->
                client.post(
                    "/v1/executions",
                    "application/json",
                    damaged(
                        request
                            .formatted(
                                ",\"v\":{\"shape\":[2,2],\"dtype\":\"int32\",\"base64\":\""
                                    + Samples.base64(DATA)
                                    + "\"}")
                            .getBytes(UTF_8),
                        random));
            case "safetensors" ->
                client.post(
                    "/v1/executions",
                    Samples.SAFETENSORS,
                    damaged(
                        Samples.safetensors(
                            request.formatted(""),
                            new Samples.Tensor("v", "I32", List.of(2, 2), ByteBuffer.wrap(DATA))),
                        random));
            case "npy" ->
                client.run(form(damaged(Samples.npy("<i4", List.of(2, 2), DATA), random)));
            default ->
                client.post(
                    "/v1/executions",
                    Form.TYPE,
                    damaged(form(Samples.npy("<i4", List.of(2, 2), DATA)).bytes(), random));
          };
      if (answer.status() == 200) {
        assertThat(answer.numbers("v")).as("case %d", i).containsExactly(1, 2, 3, 4);
      } else {
        assertThat(answer.status()).as("case %d: %s", i, answer).isBetween(400, 499);
        refused++;
      }
    }
    assertThat(refused).isGreaterThan(300);
    Server.awaitNothingReserved(client);
  }

  private Form form(byte[] npy) {
    return new Form().field("request", request.formatted("")).file("arg.v", "v", npy);
  }

  /**
   * Cuts it short, lengthens it, swaps a number or breaks a byte. The values themselves are spared,
   * since no format can tell a change in them.
   */
  private static byte[] damaged(byte[] body, Random random) {
    String text = new String(body, ISO_8859_1);
    int values =
        Math.max(text.indexOf(new String(DATA, ISO_8859_1)), text.indexOf(Samples.base64(DATA)));
    int at = random.nextInt(values);
    List<MatchResult> numbers =
        Pattern.compile("(?<=[\\[(,] ?)\\d+").matcher(text.substring(0, values)).results().toList();
    MatchResult number = numbers.get(random.nextInt(numbers.size()));
    return (switch (random.nextInt(5)) {
          case 0 -> text.substring(0, random.nextInt(text.length()));
          case 1 -> text + "\1".repeat(1 + random.nextInt(16));
          case 2 ->
              text.substring(0, number.start())
                  + NUMBERS.get(random.nextInt(NUMBERS.size()))
                  + text.substring(number.end());
          case 3 -> text.substring(0, at) + text.substring(at + 1);
          default ->
              text.substring(0, at)
                  + "\0\377\"[{:, \n".charAt(random.nextInt(9))
                  + text.substring(at + 1);
        })
        .getBytes(ISO_8859_1);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          [2] | [0,8] | [2] | [4,12]
          [2] | [0,8] | [1] | [12,16]
          [2] | [8,0] | [2] | [8,16]
          [2] | [0,8] | [3] | [8,16]
          [2] | [0,8] | [1] | [8,12]
          [2] | [0,8] | [1000000000] | [8,4000000008]
          """)
  void tensorsMustCoverTheDataExactly(
      String shape, String offsets, String otherShape, String otherOffsets) {
    String header =
        "{'__metadata__': {'request': '{}'}, 'a': {'dtype': 'I32', 'shape': %s, 'data_offsets':"
            + " %s}, 'b': {'dtype': 'I32', 'shape': %s, 'data_offsets': %s}}";

    client
        .post(
            "/v1/executions",
            Samples.SAFETENSORS,
            Samples.safetensors(
                header.formatted(shape, offsets, otherShape, otherOffsets).replace('\'', '"'),
                DATA))
        .problem(400, "invalid-request", "not a valid safetensors file");
  }

  @Test
  void absurdSizesAndDepthsAreRefused() {
    client
        .run(Kernels.ADD, "'global': 1, 'args': [{'shape': [4611686018427387904, 4]}, 1]")
        .problem(413, "too-large");
    client
        .run(Kernels.ADD, "'global': 1, 'args': [{'length': 9223372036854775807}, 1]")
        .problem(413, "too-large");
    client
        .run(Kernels.ADD, "'global': 1, 'args': [" + "[".repeat(100_000))
        .problem(413, "too-large", "depth", "64");
    String name = "'" + "n".repeat(5000) + "'";
    client.run(Kernels.ADD, "'args': {" + name + ": 1}").problem(413, "too-large", "4096");
    client.run(Kernels.ADD, "'kernel': " + name).problem(413, "too-large", "4096");
    client.run(Kernels.ADD, "'global': " + "1".repeat(2000)).problem(413, "too-large", "1000");
    client
        .post("/v1/executions", "multipart/form-data", new byte[10])
        .problem(400, "invalid-request", "boundary");
    Server.awaitNothingReserved(client);
  }
}
