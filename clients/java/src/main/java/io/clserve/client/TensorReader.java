package io.clserve.client;

import static java.util.Objects.requireNonNull;

import java.net.http.HttpResponse;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.LongBuffer;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Receives an answer's values straight into their arrays. */
final class TensorReader implements HttpResponse.BodySubscriber<Answer> {
  static final String METADATA = "__metadata__";

  /** Values that are due next, and what to do once they are there. */
  private record Part(Storage storage, Buffer values, Runnable then) {}

  private final CompletableFuture<Answer> answer = new CompletableFuture<>();
  private final Queue<Part> due = new ArrayDeque<>();
  private final Map<String, Tensor> tensors = new LinkedHashMap<>();

  /** The first bytes of a value whose rest has not come yet. */
  private final ByteBuffer split = ByteBuffer.allocate(Long.BYTES);

  private JsonNode json = Json.MAPPER.missingNode();
  private Flow.@Nullable Subscription subscription;

  private TensorReader() {}

  static TensorReader ofSafetensors() {
    var reader = new TensorReader();
    LongBuffer length = LongBuffer.allocate(1);
    reader.due.add(
        new Part(
            Storage.LONG,
            length,
            () -> {
              var header = new byte[Math.toIntExact(length.get(0))];
              reader.due.add(
                  new Part(Storage.BYTE, ByteBuffer.wrap(header), () -> reader.readHeader(header)));
            }));
    return reader;
  }

  /** For a body that is the bytes of one tensor. */
  static TensorReader into(Tensor tensor) {
    var reader = new TensorReader();
    reader.expect("", tensor);
    return reader;
  }

  private void readHeader(byte[] bytes) {
    JsonNode header = Json.MAPPER.readTree(bytes);
    json = Json.MAPPER.readTree(header.path(METADATA).path("response").asString());
    header
        .propertyStream()
        .filter(entry -> !entry.getKey().equals(METADATA))
        .sorted(
            Comparator.comparingLong(
                entry -> entry.getValue().path("data_offsets").path(0).asLong()))
        .forEachOrdered(
            entry ->
                expect(
                    entry.getKey(),
                    Tensor.allocate(
                        DType.ofSafetensors(entry.getValue().path("dtype").asString()),
                        Json.list(entry.getValue().path("shape"), Long.class))));
  }

  private void expect(String name, Tensor tensor) {
    tensors.put(name, tensor);
    if (tensor.byteCount() > 0) {
      due.add(new Part(tensor.dtype().storage, tensor.buffer(), () -> {}));
    }
  }

  @Override
  public void onSubscribe(Flow.Subscription given) {
    subscription = given;
    given.request(Long.MAX_VALUE);
  }

  @Override
  public void onNext(List<ByteBuffer> pieces) {
    try {
      for (ByteBuffer piece : pieces) {
        while (piece.hasRemaining() && !answer.isDone()) {
          take(piece);
        }
      }
    } catch (RuntimeException | OutOfMemoryError e) {
      answer.completeExceptionally(
          e instanceof ClserveException
              ? e
              : new ClserveException("bad-answer", "The answer cannot be read: " + e, e));
      requireNonNull(subscription).cancel();
    }
  }

  private void take(ByteBuffer piece) {
    Part part = due.peek();
    if (part == null) {
      throw new IllegalStateException("it is longer than its tensors");
    }
    int size = part.storage.bytes;
    if (split.position() == 0 && piece.remaining() >= size) {
      int count = Math.min(piece.remaining() / size, part.values.remaining());
      part.storage.copy(part.storage.view(piece), part.values, count);
      piece.position(piece.position() + count * size);
    } else if (split.put(piece.get()).position() == size) {
      part.storage.copy(part.storage.view(split.flip()), part.values, 1);
      split.clear();
    }
    if (!part.values.hasRemaining()) {
      due.remove().then.run();
    }
  }

  @Override
  public void onError(Throwable failure) {
    answer.completeExceptionally(failure);
  }

  @Override
  public void onComplete() {
    if (due.isEmpty()) {
      answer.complete(new Answer(json, tensors, ""));
    } else {
      answer.completeExceptionally(
          new ClserveException("bad-answer", "The answer ended before its tensors did.", null));
    }
  }

  @Override
  public CompletionStage<Answer> getBody() {
    return answer;
  }
}
