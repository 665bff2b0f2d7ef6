package io.clserve.client;

import static java.nio.ByteOrder.LITTLE_ENDIAN;

import java.io.IOException;
import java.net.http.HttpRequest;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** A request's body of tensors. It is sent a piece at a time, so no array is ever copied whole. */
final class TensorBody implements HttpRequest.BodyPublisher {
  private static final int PIECE_BYTES = 256 << 10;

  private final String type;
  private final byte[] head;
  private volatile @Nullable List<Tensor> tensors;
  private final long length;
  private volatile long offeredBytes;

  private TensorBody(String type, byte[] head, List<Tensor> tensors) {
    this.type = type;
    this.head = head;
    this.tensors = tensors;
    this.length = head.length + tensors.stream().mapToLong(Tensor::byteCount).sum();
  }

  static TensorBody ofJson(Object json) {
    return new TensorBody("application/json", Json.MAPPER.writeValueAsBytes(json), List.of());
  }

  static TensorBody ofBytes(Tensor tensor) {
    return new TensorBody(Transport.BYTES, new byte[0], List.of(tensor));
  }

  /** A safetensors file, with the request, if there is one, in its metadata. */
  static TensorBody ofSafetensors(@Nullable Object request, Map<String, Tensor> byName) {
    var header = new LinkedHashMap<String, Object>();
    if (request != null) {
      header.put(TensorReader.METADATA, Map.of("request", Json.MAPPER.writeValueAsString(request)));
    }
    var entries = new ArrayList<>(byName.entrySet());
    // Widest first, so that each tensor is aligned.
    entries.sort(Comparator.comparingInt(entry -> -entry.getValue().dtype().bytes()));
    var tensors = new ArrayList<Tensor>();
    long end = 0;
    for (var entry : entries) {
      Tensor tensor = entry.getValue();
      List<Long> offsets = List.of(end, end + tensor.byteCount());
      // Sorted, so that a repeat with an idempotency key has the same bytes in any process.
      header.put(
          entry.getKey(),
          new TreeMap<>(
              Map.of(
                  "dtype",
                  tensor.dtype().safetensorsName,
                  "shape",
                  tensor.shape(),
                  "data_offsets",
                  offsets)));
      tensors.add(tensor);
      end += tensor.byteCount();
    }
    byte[] json = Json.MAPPER.writeValueAsBytes(header);
    var head = new byte[Long.BYTES + json.length + (-json.length & 7)];
    Arrays.fill(head, (byte) ' ');
    ByteBuffer.wrap(head).order(LITTLE_ENDIAN).putLong(head.length - (long) Long.BYTES).put(json);
    return new TensorBody(Transport.SAFETENSORS, head, tensors);
  }

  String type() {
    return type;
  }

  /** A server starts on a request only when all of it has arrived. */
  boolean mayHaveArrived() {
    return offeredBytes == length;
  }

  /** Lets go of the arrays. An idle connection holds on to its last request. */
  void release() {
    tensors = null;
  }

  @Override
  public long contentLength() {
    return length;
  }

  @Override
  public void subscribe(Flow.Subscriber<? super ByteBuffer> subscriber) {
    List<Tensor> held = tensors;
    var pieces = new Pieces(subscriber, held == null ? List.of() : held);
    if (held == null) {
      // A connection that opens after its call was interrupted.
      pieces.cancel();
      subscriber.onSubscribe(pieces);
      subscriber.onError(new IOException("the call has ended"));
      return;
    }
    offeredBytes = 0;
    subscriber.onSubscribe(pieces);
  }

  private record Unsent(Storage storage, Buffer values) {}

  private final class Pieces implements Flow.Subscription {
    private final Flow.Subscriber<? super ByteBuffer> subscriber;
    private final AtomicLong demand = new AtomicLong();
    private final Queue<Unsent> unsent = new ArrayDeque<>();
    private final List<ByteBuffer> offered = new ArrayList<>();

    private volatile boolean ended;

    Pieces(Flow.Subscriber<? super ByteBuffer> subscriber, List<Tensor> tensors) {
      this.subscriber = subscriber;
      tensors.forEach(tensor -> unsent.add(new Unsent(tensor.dtype().storage, tensor.buffer())));
    }

    /** Whichever call finds no demand serves all that comes meanwhile, so calls never nest. */
    @Override
    public void request(long count) {
      if (demand.getAndAdd(Math.min(count, Integer.MAX_VALUE)) != 0) {
        return;
      }
      while (!ended) {
        if (offeredBytes < length) {
          subscriber.onNext(nextPiece());
        }
        if (offeredBytes == length) {
          ended = true;
          subscriber.onComplete();
        }
        if (demand.decrementAndGet() == 0) {
          return;
        }
      }
    }

    private ByteBuffer nextPiece() {
      long before = offeredBytes;
      if (before == 0 && head.length > PIECE_BYTES) {
        offeredBytes = head.length;
        return ByteBuffer.wrap(head);
      }
      ByteBuffer piece = emptyPiece();
      if (before == 0) {
        piece.put(head);
      }
      for (; !unsent.isEmpty(); unsent.remove()) {
        Storage storage = unsent.element().storage;
        Buffer values = unsent.element().values;
        int count = Math.min(values.remaining(), piece.remaining() / storage.bytes);
        storage.copy(values, storage.view(piece), count);
        piece.position(piece.position() + count * storage.bytes);
        if (values.hasRemaining()) {
          break;
        }
      }
      offeredBytes = before + piece.position();
      offered.add(piece);
      return piece.flip();
    }

    /**
     * A piece is used again once the connection has read the next one too: TLS keeps a piece in its
     * queue for a moment after reading it, and would send what it then holds. Direct pieces spare
     * the connection a copy.
     */
    private ByteBuffer emptyPiece() {
      if (length <= PIECE_BYTES) {
        return ByteBuffer.allocate((int) length);
      }
      return offered.size() > 1 && !offered.get(1).hasRemaining()
          ? offered.remove(0).clear()
          : length < 16L * PIECE_BYTES
              ? ByteBuffer.allocate(PIECE_BYTES)
              : ByteBuffer.allocateDirect(PIECE_BYTES);
    }

    @Override
    public void cancel() {
      ended = true;
    }
  }
}
