package io.clserve.shared.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** What a worker sends cannot be trusted, so every damaged message must fail cleanly. */
class CodecTest {
  private static final Reply RAN =
      new Reply.Ran(
          1,
          -2,
          Long.MAX_VALUE,
          List.of(3L, 4L),
          5,
          "h\u00e9\n",
          true,
          List.of(0),
          Reply.Flow.ONE_LAUNCH);

  @Test
  void everyKindOfFieldComesBackEqual() throws IOException {
    var bytes = new Bytes(new byte[] {1, 2, 3});
    for (Command command :
        List.of(
            new Command.Describe(),
            new Command.Compile(
                "#define N 1", "source", Map.of("a.h", "", "b.h", "b"), List.of("lib"), ""),
            new Command.Load("id", bytes, "-w"),
            new Command.Write(1, 2, new Span(3, 4, 5)))) {
      assertThat(Command.CODEC.decode(ByteBuffer.wrap(Command.CODEC.encode(command))))
          .isEqualTo(command);
    }
    for (Reply reply : List.of(RAN, new Reply.Failed(Reply.Fault.HOST, "full", -1))) {
      assertThat(Reply.CODEC.decode(ByteBuffer.wrap(Reply.CODEC.encode(reply)))).isEqualTo(reply);
    }
  }

  @Test
  void aMessageThatIsCutShortIsRefused() {
    byte[] whole = Reply.CODEC.encode(RAN);
    for (int length = 0; length < whole.length; length++) {
      ByteBuffer part = ByteBuffer.wrap(whole, 0, length);
      assertThatIOException().isThrownBy(() -> Reply.CODEC.decode(part));
    }
  }

  @Test
  void aDamagedMessageIsReadOrRefusedAndNothingElse() {
    var random = new Random(1);
    int refused = 0;
    for (int round = 0; round < 5000; round++) {
      byte[] damaged = Reply.CODEC.encode(RAN);
      damaged[random.nextInt(damaged.length)] = (byte) random.nextInt();
      try {
        assertThat(Reply.CODEC.decode(ByteBuffer.wrap(damaged))).isNotNull();
      } catch (IOException _) {
        refused++;
      }
    }
    assertThat(refused).isBetween(100, 4900);
  }
}
