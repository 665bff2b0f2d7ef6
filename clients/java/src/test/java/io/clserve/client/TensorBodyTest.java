package io.clserve.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;
import org.junit.jupiter.api.Test;

class TensorBodyTest {
  private final TensorBody body = TensorBody.ofBytes(Tensor.of(new int[1 << 18]));
  private final List<ByteBuffer> pieces = new ArrayList<>();
  private final CompletableFuture<Void> end = new CompletableFuture<>();

  /** Reads each piece at once. It asks for more than the body has, but not without end. */
  private void send() {
    body.subscribe(
        new Flow.Subscriber<ByteBuffer>() {
          @Override
          public void onSubscribe(Flow.Subscription subscription) {
            subscription.request(10);
          }

          @Override
          public void onNext(ByteBuffer piece) {
            pieces.add(piece.position(piece.limit()));
          }

          @Override
          public void onError(Throwable failure) {
            end.completeExceptionally(failure);
          }

          @Override
          public void onComplete() {
            end.complete(null);
          }
        });
  }

  @Test
  void aPieceIsUsedAgainOnlyAfterTheNextHasBeenRead() {
    send();

    assertThat(end).isCompleted();
    assertThat(pieces).hasSize(4);
    assertThat(pieces.get(1)).isNotSameAs(pieces.get(0));
    assertThat(pieces.get(2)).isSameAs(pieces.get(0));
  }

  @Test
  void aBodyWhoseCallHasEndedSendsNothing() {
    body.release();
    send();

    assertThat(pieces).isEmpty();
    assertThat(end).isCompletedExceptionally();
  }
}
