package io.clserve.client;

import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Work in the server's background. Closing it cancels it, or removes its result.
 *
 * @param <T> its result
 */
public final class Job<T> implements AutoCloseable {

  private final Transport transport;
  private final String id;
  private final String path;
  private final @Nullable Request<?> request;
  private final Function<Answer, T> reader;

  Job(Transport transport, String id, @Nullable Request<?> request, Function<Answer, T> reader) {
    this.transport = transport;
    this.id = id;
    this.path = Clserve.path("jobs", id);
    this.request = request;
    this.reader = reader;
  }

  /** Returns the server's name for it. */
  public String id() {
    return id;
  }

  /** Asks where it stands. */
  public JobStatus status() {
    return Json.as(transport.get(path), JobStatus.class);
  }

  /** Waits for its end, and returns its result or throws its failure. */
  public T result() {
    return result(20_000, status -> {});
  }

  /** The same, telling of its progress about twice a second. */
  public T result(Consumer<JobStatus> progress) {
    return result(500, progress);
  }

  private T result(long waitMillis, Consumer<JobStatus> progress) {
    JobStatus status;
    do {
      // The job outlasts a restart, or a fault of the network, so the wait for it does too.
      status =
          Json.as(
              transport.throughOutage(() -> transport.get(path + "?waitMs=" + waitMillis)),
              JobStatus.class);
      progress.accept(status);
    } while (!status.hasEnded());
    // A job's own failure can have the code of an outage.
    return status.error() == null
        ? transport.throughOutage(() -> fetch("/result"))
        : fetch("/result");
  }

  /**
   * Ends a pipeline after its present round, or a sweep after its present variant. It does not
   * wait. The result then has what there is, and says {@code stopped()}.
   */
  public JobStatus stop() {
    return Json.as(transport.send("POST", path + "/stop", null).json(), JobStatus.class);
  }

  /** Returns what a sweep has measured so far. */
  public T partial() {
    return fetch("/result?partial=true");
  }

  private T fetch(String tail) {
    try {
      return reader.apply(
          transport.send(
              transport.request(
                  "GET", path + tail, null, Transport.SAFETENSORS + ", application/json;q=0.5"),
              null,
              null));
    } catch (ClserveException e) {
      throw e.quoting(request);
    }
  }

  @Override
  public void close() {
    transport.free(path, "job-not-found", "job-lost");
  }
}
