package io.clserve.server.contexts;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import io.clserve.testing.Kernels;
import io.clserve.testing.Remote;
import io.clserve.testing.Server;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Seeded batches: right ones against a model, and damaged ones against the parser and a worker. */
class RandomBatchesTest {
  private static final List<String> COMMANDS =
      """
      {'op': 'buffer', 'id': 10, 'bytes': 64, 'flags': 1}
      {'op': 'subBuffer', 'id': 11, 'buffer': 3, 'offset': 0, 'bytes': 16}
      {'op': 'image', 'id': 12, 'type': 4337, 'order': 4277, 'channelType': 4306, 'size': [4, 4, 1]}
      {'op': 'image', 'id': 13, 'type': 4342, 'order': 4277, 'channelType': 4306, 'size': [4, 1, 1], 'buffer': 3}
      {'op': 'sampler', 'id': 14, 'normalized': true, 'addressing': 4401, 'filter': 4416}
      {'op': 'kernel', 'id': 15, 'program': 1, 'name': 'idle'}
      {'op': 'release', 'id': 10}
      {'op': 'read', 'buffer': 3, 'offset': 4, 'bytes': 16}
      {'op': 'readRect', 'buffer': 3, 'offset': 4, 'rowPitch': 16, 'slicePitch': 32, 'region': [4, 2, 2], 'bytes': 16}
      {'op': 'readImage', 'image': 4, 'origin': [1, 1, 0], 'region': [2, 2, 1], 'bytes': 16}
      {'op': 'copy', 'from': 3, 'fromOffset': 0, 'to': 3, 'toOffset': 32, 'bytes': 16}
      {'op': 'copyRect', 'from': 3, 'fromRowPitch': 8, 'fromSlicePitch': 16, 'to': 3, 'toOffset': 32, 'toRowPitch': 8, 'toSlicePitch': 16, 'region': [4, 2, 2]}
      {'op': 'copyImage', 'from': 4, 'to': 4, 'toOrigin': [2, 2, 0], 'region': [2, 2, 1]}
      {'op': 'copyImageToBuffer', 'image': 4, 'buffer': 3, 'offset': 4, 'region': [2, 2, 1]}
      {'op': 'copyBufferToImage', 'image': 4, 'buffer': 3, 'origin': [0, 1, 0], 'region': [2, 2, 1]}
      {'op': 'fill', 'buffer': 3, 'offset': 4, 'bytes': 16, 'pattern': 'abcd'}
      {'op': 'fillImage', 'image': 4, 'region': [2, 2, 1], 'color': 'ffffffffffffffffffffffffffffffff', 'profile': true}
      {'op': 'launch', 'kernel': 2, 'global': [1], 'args': [{'index': 0, 'memory': 3}, {'index': 1, 'memory': 4}, {'index': 2, 'sampler': 5}, {'index': 3, 'local': 16}, {'index': 4, 'value': 'ab'}]}
      {'op': 'marker'}
      """
          .lines()
          .toList();
  private static final String OBJECTS =
      """
      {'op': 'buffer', 'id': 3, 'bytes': 64}, {'op': 'sampler', 'id': 5, 'addressing': 4400, 'filter': 4416},
      {'op': 'image', 'id': 4, 'type': 4337, 'order': 4277, 'channelType': 4306, 'size': [4, 4, 1]},
      {'op': 'kernel', 'id': 2, 'program': 1, 'name': 'idle'}
      """;

  /** All but the work size, with which a launch may rightly take for ever. */
  private static final Pattern NUMBER = Pattern.compile("(?<!'global': \\[)\\b\\d+");

  private static final long[] EDGES = {
    0,
    1,
    2,
    3,
    4,
    5,
    10,
    11,
    12,
    13,
    15,
    16,
    63,
    64,
    65,
    4338,
    4339,
    4340,
    4341,
    1L << 40,
    1L << 62,
    (1L << 62) + 1,
    Long.MAX_VALUE - 3,
    Long.MAX_VALUE
  };

  private final Random random = new Random(17);

  private <T> T anyOf(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private String withOtherNumbers(String command) {
    return NUMBER
        .matcher(command)
        .replaceAll(
            number ->
                random.nextInt(6) > 0 ? number.group() : "" + EDGES[random.nextInt(EDGES.length)]);
  }

  private static boolean parses(byte[] body) {
    try {
      Batch.parse(MemorySegment.ofArray(body), 1 << 16);
      return true;
    } catch (Problem refusal) {
      assertThat(refusal.code()).isIn(Code.INVALID_REQUEST, Code.TOO_LARGE);
      return false;
    }
  }

  private static byte[] body(String commands) {
    return Remote.frame("{'sequence': 1, 'commands': [" + commands + "]}");
  }

  @Test
  void theParserRefusesDamageWithAProblem() {
    byte[] tokens = "{}[]\",:-.0159eftn\\\0".getBytes(StandardCharsets.UTF_8);
    int accepted = 0;
    assertThat(parses(body(String.join(",", COMMANDS)))).isTrue();
    for (int round = 0; round < 10_000; round++) {
      String[] fields = anyOf(COMMANDS).split(", (?=')", -1);
      fields[random.nextInt(fields.length)] = anyOf(List.of(anyOf(COMMANDS).split(", (?=')", -1)));
      byte[] body =
          body(withOtherNumbers(round % 2 == 0 ? String.join(",", fields) : anyOf(COMMANDS)));
      for (int left = random.nextInt(3); left > 0; left--) {
        body[random.nextInt(body.length)] =
            random.nextBoolean() ? tokens[random.nextInt(tokens.length)] : (byte) random.nextInt();
      }
      accepted +=
          parses(
                  Arrays.copyOf(
                      body, random.nextInt(9) > 0 ? body.length : random.nextInt(body.length)))
              ? 1
              : 0;
    }
    assertThat(accepted).isBetween(500, 5000);
  }

  @Test
  void noNumberInACommandEndsTheContext() {
    try (var remote = new Remote(Server.shared().client())) {
      remote.build(
          1,
          "kernel void idle(global int* v, read_only image2d_t i, sampler_t s, local int* l, char"
              + " c) {}");
      int failed = 0;
      for (int round = 0; round < 20; round++) {
        String commands =
            Stream.generate(() -> withOtherNumbers(anyOf(COMMANDS)))
                .filter(
                    command -> parses(body(command)) && !command.endsWith("'release', 'id': 1}"))
                .limit(200)
                .collect(Collectors.joining(","));
        String releases =
            LongStream.of(EDGES)
                .filter(id -> id > 1)
                .mapToObj(",{'op': 'release', 'id': %d}"::formatted)
                .collect(Collectors.joining());

        failed += remote.run(OBJECTS + "," + commands).failures().size();
        remote.run("{'op': 'release', 'id': 14}" + releases);
      }

      assertThat(failed).isBetween(1000, 3000);
      assertThat(Server.shared().client().get(remote.path).ok().get("memoryBytes").asLong())
          .isZero();
    }
  }

  /** The worker copies some ranges by hand, which must not show in the order. */
  @Test
  void commandsTakeEffectInOrder() {
    try (var remote = new Remote(Server.shared().client())) {
      remote.kernel(1, Kernels.ADD);
      remote.run("{'op': 'buffer', 'id': 3, 'bytes': 64}").ints();
      var model = new int[16];
      for (int round = 0; round < 100; round++) {
        var commands = new StringJoiner(",");
        IntStream.Builder written = IntStream.builder();
        IntStream.Builder read = IntStream.builder();
        for (int left = random.nextInt(12); left >= 0; left--) {
          commands.add(step(model, written, read));
        }

        assertThat(remote.run(commands.toString(), written.build().toArray()).ints())
            .isEqualTo(read.build().toArray());
      }
    }
  }

  /** A command, which it applies to the model. */
  private String step(int[] model, IntStream.Builder written, IntStream.Builder read) {
    int at = random.nextInt(8);
    int value = random.nextInt(100);
    String range = "'buffer': 3, 'offset': %d, 'bytes': 4".formatted(4 * at);
    return switch (random.nextInt(5)) {
      case 0 -> {
        model[at] = value;
        written.add(value);
        yield "{'op': 'write', %s}".formatted(range);
      }
      case 1 -> {
        model[at] = value;
        yield "{'op': 'fill', %s, 'pattern': '%02x000000'}".formatted(range, value);
      }
      case 2 -> {
        model[8 + value % 8] = model[at];
        yield "{'op': 'copy', 'from': 3, 'fromOffset': %d, 'to': 3, 'toOffset': %d, 'bytes': 4}"
            .formatted(4 * at, 4 * (8 + value % 8));
      }
      case 3 -> {
        Arrays.setAll(model, index -> model[index] + value);
        yield "{'op': 'launch', 'kernel': 2, 'global': [16], 'args': [{'index': 0, 'memory': 3}, {'index': 1, 'value': '%02x000000'}]}"
            .formatted(value);
      }
      default -> {
        Arrays.stream(model).forEach(read);
        yield "{'op': 'read', 'buffer': 3, 'bytes': 64}";
      }
    };
  }
}
