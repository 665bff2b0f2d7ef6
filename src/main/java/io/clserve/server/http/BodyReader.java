package io.clserve.server.http;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.clserve.server.memory.MemoryBudgets;
import io.clserve.server.memory.SegmentPool;
import io.clserve.server.requests.Body;
import io.clserve.server.settings.Limits;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import jakarta.servlet.RequestDispatcher;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Locale;
import org.apache.commons.io.function.IOFunction;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.stereotype.Component;

/** Receives request bodies. */
@Component
public final class BodyReader {

  private final Limits limits;
  private final SegmentPool memory;

  BodyReader(Limits limits, MemoryBudgets budgets) {
    this.limits = limits;
    this.memory = budgets.bodies();
  }

  /**
   * Receives a body of one of these kinds. Where {@code BYTES} is among them, a body of no stated
   * type is as large as binary ones may be.
   */
  public Body receive(HttpServletRequest request, Tenant tenant, List<Body.Kind> accepted)
      throws InterruptedException {
    Body.Kind kind = kindOf(request, accepted);
    boolean json =
        kind == Body.Kind.JSON
            || (kind == Body.Kind.UNSTATED && !accepted.contains(Body.Kind.BYTES));
    BodyBuffer.Limit limit =
        json
            ? new BodyBuffer.Limit(limits.jsonSize().toBytes(), "The JSON body", "json-size")
            : new BodyBuffer.Limit(limits.bodySize().toBytes(), "The body", "body-size");
    String encoding = request.getHeader(HttpHeaders.CONTENT_ENCODING);
    if (encoding != null && !encoding.equalsIgnoreCase("identity")) {
      throw new Problem(
          Code.UNSUPPORTED_FORMAT,
          "The Content-Encoding %s is not supported. Send the body uncompressed."
              .formatted(Problem.quote(encoding)));
    }
    try (var bodyBuffer =
        new BodyBuffer(memory, tenant, request.getContentLengthLong(), limit, limits)) {
      List<Body.Part> parts =
          kind == Body.Kind.FORM ? FormReader.read(request, bodyBuffer, limits) : List.of();
      if (kind != Body.Kind.FORM) {
        bodyBuffer.append(source(request));
      }

      return new Body(kind, tenant, bodyBuffer.retain(), parts);
    } catch (IOException | IllegalArgumentException e) {
      // The form parser hides why a read failed, such as a time-out.
      throw broken(
          request.getAttribute(RequestDispatcher.ERROR_EXCEPTION) instanceof IOException first
              ? first
              : e);
    }
  }

  private static IOFunction<ByteBuffer, Integer> source(HttpServletRequest request)
      throws IOException {
    ServletInputStream stream = request.getInputStream();
    DirectSocket socket = DirectSocket.forBody(request, request.getContentLengthLong());
    return socket == null ? stream::read : into -> socket.read(stream, into);
  }

  public static Problem broken(Exception e) {
    Throwable cause = NestedExceptionUtils.getMostSpecificCause(e);
    return cause instanceof SocketTimeoutException
        ? new Problem(
            Code.REQUEST_TIMEOUT,
            "The body did not arrive in time: %s. Nothing was changed."
                .formatted(requireNonNullElse(cause.getMessage(), "it stalled")))
        : Problem.request(
            "body",
            "The body is cut short or malformed: %s. Nothing was changed."
                .formatted(requireNonNullElse(cause.getMessage(), "it ended early")));
  }

  private static Body.Kind kindOf(HttpServletRequest request, List<Body.Kind> accepted) {
    String type =
        requireNonNullElse(request.getContentType(), "")
            .split(";", 2)[0]
            .strip()
            .toLowerCase(Locale.ROOT);
    String known =
        type.isEmpty() || type.equals(MediaType.APPLICATION_FORM_URLENCODED_VALUE)
            ? Body.Kind.UNSTATED.mediaType
            : type;
    return accepted.stream()
        .filter(kind -> kind.mediaType.equals(known))
        .findFirst()
        .orElseThrow(
            () ->
                new Problem(
                    Code.UNSUPPORTED_FORMAT,
                    "The Content-Type %s is not supported here. Send one of: %s."
                        .formatted(
                            Problem.quote(type),
                            accepted.stream().map(kind -> kind.mediaType).collect(joining(", ")))));
  }
}
