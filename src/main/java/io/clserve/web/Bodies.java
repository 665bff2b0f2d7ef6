package io.clserve.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.clserve.model.Code;
import io.clserve.model.Problem;
import io.clserve.model.Tenant;
import io.clserve.pool.SharedMemory;
import io.clserve.pool.Staging;
import io.clserve.settings.Limits;
import io.clserve.settings.Settings;
import jakarta.servlet.ServletInputStream;
import jakarta.servlet.http.HttpServletRequest;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.channels.Channels;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.apache.tomcat.util.http.fileupload.FileItemIterator;
import org.apache.tomcat.util.http.fileupload.FileItemStream;
import org.apache.tomcat.util.http.fileupload.FileUpload;
import org.apache.tomcat.util.http.fileupload.servlet.ServletRequestContext;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.stereotype.Component;

/** Receives request bodies. */
@Component
final class Bodies {
  private static final int MAX_PART_HEADER_BYTES = 8192;
  private static final int OTHER_PARTS = 64;

  private final Limits limits;
  private final SharedMemory memory;

  Bodies(Settings settings, Staging staging) {
    this.limits = settings.limits();
    this.memory = staging.bodies();
  }

  /**
   * Receives a body of one of these kinds. Where {@code BYTES} is among them, a body of no stated
   * type is as large as binary ones may be.
   */
  Body receive(HttpServletRequest request, Tenant tenant, List<Body.Kind> accepted)
      throws InterruptedException {
    Body.Kind kind = kindOf(request, accepted);
    boolean json =
        kind == Body.Kind.JSON
            || (kind == Body.Kind.UNSTATED && !accepted.contains(Body.Kind.BYTES));
    return receive(
        request,
        tenant,
        kind,
        json
            ? new Spool.Limit(limits.jsonSize().toBytes(), "The JSON body", "json-size")
            : new Spool.Limit(limits.bodySize().toBytes(), "The body", "body-size"));
  }

  private Body receive(HttpServletRequest request, Tenant tenant, Body.Kind kind, Spool.Limit limit)
      throws InterruptedException {
    String encoding = request.getHeader(HttpHeaders.CONTENT_ENCODING);
    if (encoding != null && !encoding.equalsIgnoreCase("identity")) {
      throw new Problem(
          Code.UNSUPPORTED_FORMAT,
          "The Content-Encoding %s is not supported. Send the body uncompressed."
              .formatted(Problem.quote(encoding)));
    }
    var spool = new Spool(memory, tenant, request.getContentLengthLong(), limit, limits);
    boolean received = false;
    try {
      List<Body.Part> parts = kind == Body.Kind.FORM ? parts(request, spool) : List.of();
      if (kind != Body.Kind.FORM) {
        spool.append(source(request));
      }
      received = true;
      return new Body(kind, spool, parts);
    } catch (IOException | IllegalArgumentException e) {
      throw broken(e);
    } finally {
      if (!received) {
        spool.close();
      }
    }
  }

  private static Spool.Source source(HttpServletRequest request) throws IOException {
    ServletInputStream stream = request.getInputStream();
    return request.getContentLengthLong() >= Wire.MIN_BYTES
            && request.getServletConnection() instanceof Wire wire
        ? into -> wire.read(stream, into)
        : stream::read;
  }

  static Problem broken(Exception e) {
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

  private List<Body.Part> parts(HttpServletRequest request, Spool spool)
      throws IOException, InterruptedException {
    var upload = new FileUpload();
    upload.setHeaderEncoding(UTF_8.name());
    upload.setPartHeaderSizeMax(MAX_PART_HEADER_BYTES);
    var parts = new ArrayList<Body.Part>();
    int most = limits.buffers() + limits.headers() + OTHER_PARTS;
    for (FileItemIterator items = upload.getItemIterator(new ServletRequestContext(request));
        items.hasNext(); ) {
      if (parts.size() == most) {
        throw Problem.tooLarge("The form", most, "parts", "buffers");
      }
      FileItemStream item = items.next();
      long offset = spool.size();
      spool.append(Channels.newChannel(item.openStream())::read);
      parts.add(
          new Body.Part(
              item.getFieldName(),
              item.getName(),
              item.getHeaders().getHeader(HttpHeaders.CONTENT_DISPOSITION),
              offset,
              spool.size() - offset));
    }
    return parts;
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
