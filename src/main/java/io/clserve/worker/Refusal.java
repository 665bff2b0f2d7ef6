package io.clserve.worker;

import io.clserve.protocol.Reply;
import org.jspecify.annotations.Nullable;

/** A failure whose cause is known. */
final class Refusal extends RuntimeException {
  private final transient Reply.Failed reply;

  Refusal(Reply.Fault fault, @Nullable String message, int index) {
    super(message, null, false, false);
    this.reply = new Reply.Failed(fault, String.valueOf(message), index);
  }

  Reply.Failed reply() {
    return reply;
  }
}
