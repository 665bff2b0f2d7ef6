package io.clserve.worker;

import io.clserve.shared.protocol.Reply;
import org.jspecify.annotations.Nullable;

/** A failure whose cause is known. */
final class Refusal extends RuntimeException {
  private final transient Reply.Failed reply;

  Refusal(Reply.Fault fault, @Nullable String message, int index) {
    this(new Reply.Failed(fault, String.valueOf(message), index));
  }

  Refusal(Reply.Failed reply) {
    super(reply.message(), null, false, false);
    this.reply = reply;
  }

  Reply.Failed reply() {
    return reply;
  }
}
