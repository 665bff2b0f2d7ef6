package io.clserve.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpConnectTimeoutException;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.channels.UnresolvedAddressException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLHandshakeException;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Sends requests to one server, retries those that did not run, and turns failures into exceptions.
 */
final class Transport {
  static final String SAFETENSORS = "application/x-safetensors";
  static final String BYTES = "application/octet-stream";
  private static final Pattern TITLE = Pattern.compile("(?is)<title>(.{0,200}?)</title>");
  private static final int QUOTED_CHARS = 100;
  private static final Duration RECONNECT_PAUSE = Duration.ofMillis(500);
  private static final List<String> OUTAGES =
      List.of("unreachable", "outcome-unknown", "bad-answer", "replica-unavailable");

  private final Duration retryFor;
  private final Duration outageFor;
  private final String url;
  private final HttpClient http;
  private final Map<String, String> headers;
  private final Consumer<String> warnings;

  Transport(
      String url,
      HttpClient http,
      Map<String, String> headers,
      Duration retryFor,
      Duration outageFor,
      Consumer<String> warnings) {
    this.url = url;
    this.http = http;
    this.headers = headers;
    this.retryFor = retryFor;
    this.outageFor = outageFor;
    this.warnings = warnings;
  }

  JsonNode get(String path) {
    return send("GET", path, null).json();
  }

  /** Repeats a request, for which that must be harmless, while the server is away. */
  <T> T throughOutage(Supplier<T> request) {
    Long end = null;
    while (true) {
      try {
        return request.get();
      } catch (ClserveException e) {
        end = requireNonNullElse(end, System.nanoTime() + outageFor.toNanos());
        if (!isOutage(e) || System.nanoTime() - end >= 0) {
          throw e;
        }
        sleep(RECONNECT_PAUSE);
      }
    }
  }

  static boolean isOutage(ClserveException failure) {
    return OUTAGES.contains(failure.code());
  }

  /** Deletes what may be gone already. It does so after an interrupt too, to free the device. */
  void free(String path, String... codesIfGone) {
    boolean interrupted = Thread.interrupted();
    try {
      delete(path);
    } catch (ClserveException e) {
      if (!List.of(codesIfGone).contains(e.code())) {
        throw e;
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  void delete(String path) {
    send("DELETE", path, null);
  }

  Answer send(String method, String path, @Nullable TensorBody body) {
    return send(request(method, path, body, "application/json"), body, null);
  }

  HttpRequest.Builder request(
      String method, String path, @Nullable TensorBody body, String accept) {
    var request = HttpRequest.newBuilder(URI.create(url + path)).header("Accept", accept);
    headers.forEach(request::header);
    return body == null
        ? request.method(method, HttpRequest.BodyPublishers.noBody())
        : request.method(method, body).header("Content-Type", body.type());
  }

  /** Returns a successful answer. Raw bytes are read into the target. */
  Answer send(HttpRequest.Builder builder, @Nullable TensorBody body, @Nullable Tensor target) {
    try {
      return sendUntilAccepted(builder.build(), body, target);
    } finally {
      if (body != null) {
        body.release();
      }
    }
  }

  private Answer sendUntilAccepted(
      HttpRequest request, @Nullable TensorBody body, @Nullable Tensor target) {
    long end = System.nanoTime() + retryFor.toNanos();
    while (true) {
      HttpResponse<Answer> response = exchange(request, body, target);
      Answer answer = response.body().detached();
      int status = response.statusCode();
      if (status == 204
          || (status / 100 == 2
              && (target == null ? answer.json().isObject() : !answer.tensors().isEmpty()))) {
        answer.json().path("warnings").forEach(warning -> warnings.accept(warning.asString()));
        response.headers().allValues("Clserve-Warning").forEach(warnings);
        return answer;
      }
      boolean isOurs =
          answer.json().path("code").isString() && answer.json().path("detail").isString();
      Optional<String> after = response.headers().firstValue("Retry-After");
      // A proxy's 503 without that header may have come after the work ran.
      if (status == 429 || (status == 503 && (isOurs || after.isPresent()))) {
        Duration pause =
            after
                .map(Transport::delay)
                .orElse(Duration.ofSeconds(1))
                .plusMillis(ThreadLocalRandom.current().nextLong(20, 100));
        if (pause.compareTo(Duration.ofNanos(end - System.nanoTime())) <= 0) {
          sleep(pause);
          continue;
        }
      }
      throw isOurs ? new ClserveException(answer.json(), null) : notOurs(status, answer.text());
    }
  }

  private HttpResponse<Answer> exchange(
      HttpRequest request, @Nullable TensorBody body, @Nullable Tensor target) {
    var weakTarget =
        new WeakReference<@Nullable Tensor>(target); // The connection keeps the handler.
    try {
      return http.send(request, head -> reader(head, weakTarget.get()));
    } catch (InterruptedException e) {
      throw interrupted(e);
    } catch (IOException e) {
      Throwable cause = e;
      while (cause.getCause() != null && !(cause instanceof ClserveException)) {
        cause = cause.getCause();
      }
      if (cause instanceof ClserveException own) {
        throw own;
      }
      boolean unconnected =
          e instanceof ConnectException
              || e instanceof HttpConnectTimeoutException
              || e instanceof SSLHandshakeException;
      String why =
          cause instanceof UnresolvedAddressException
              ? "its name is not known"
              : requireNonNullElse(cause.getMessage(), "nothing listens there");
      if (unconnected || request.method().equals("GET")) {
        throw new ClserveException(
            "unreachable", "The server at %s cannot be reached: %s.".formatted(url, why), e);
      }
      if (body != null && !body.mayHaveArrived()) {
        // The JDK drops an answer that comes during an upload. A small request shows a bad key.
        get("/v1/me");
        throw new ClserveException(
            "unreachable",
            "The server at %s broke off an upload of %d bytes (%s), which may be over its limit or its free memory. Nothing ran."
                .formatted(url, body.contentLength(), why),
            e);
      }
      throw new ClserveException(
          "outcome-unknown",
          "The connection to %s broke after the request was sent (%s), so it may have run."
              .formatted(url, why),
          e);
    }
  }

  private static HttpResponse.BodySubscriber<Answer> reader(
      HttpResponse.ResponseInfo head, @Nullable Tensor target) {
    String type =
        head.statusCode() / 100 == 2 ? head.headers().firstValue("Content-Type").orElse("") : "";
    if (type.startsWith(SAFETENSORS)) {
      return TensorReader.ofSafetensors();
    }
    return target != null && type.startsWith(BYTES)
        ? TensorReader.into(target)
        : HttpResponse.BodySubscribers.mapping(
            HttpResponse.BodySubscribers.ofString(UTF_8), Answer::ofText);
  }

  private ClserveException notOurs(int status, String page) {
    Matcher title = TITLE.matcher(page);
    String words =
        (title.find() ? title.group(1) : page)
            .replaceAll("<[^<>]*>|\\p{Cc}", " ")
            .replaceAll(" +", " ")
            .strip();
    return new ClserveException(
        "bad-answer",
        "Something other than clserve answered at %s, with status %d: '%s'. Check the address and any proxy."
            .formatted(url, status, words.substring(0, Math.min(words.length(), QUOTED_CHARS))),
        null);
  }

  /** The header has seconds, or a date. */
  private static Duration delay(String retryAfter) {
    try {
      return retryAfter.matches("\\d{1,9}")
          ? Duration.ofSeconds(Long.parseLong(retryAfter))
          : Duration.between(
              Instant.now(),
              ZonedDateTime.parse(retryAfter, DateTimeFormatter.RFC_1123_DATE_TIME).toInstant());
    } catch (DateTimeParseException e) {
      return Duration.ofSeconds(1);
    }
  }

  static void sleep(Duration time) {
    try {
      Thread.sleep(Math.max(0, time.toMillis()));
    } catch (InterruptedException e) {
      throw interrupted(e);
    }
  }

  private static ClserveException interrupted(InterruptedException cause) {
    Thread.currentThread().interrupt();
    return new ClserveException("interrupted", "The call was interrupted.", cause);
  }
}
