package io.clserve.worker;

import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.Decoder;
import io.clserve.shared.protocol.FrameChannel;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Keeps the last small run, since a client's loop sends the same one again and again. */
final class CommandDecoder implements Decoder<Command> {
  private record Decoded(ByteBuffer bytes, Command.Run run) {}

  private @Nullable Decoded last;

  /** The bytes must not change afterwards. */
  @Override
  public Command decode(ByteBuffer bytes) throws IOException {
    if (last != null && last.bytes.equals(bytes)) {
      return last.run;
    }
    Command command = Command.CODEC.decode(bytes.duplicate());
    if (command instanceof Command.Run run && bytes.remaining() <= FrameChannel.MAX_AT_ONCE_BYTES) {
      last = new Decoded(bytes, run);
    }
    return command;
  }
}
