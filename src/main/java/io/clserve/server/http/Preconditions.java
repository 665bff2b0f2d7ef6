package io.clserve.server.http;

import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import jakarta.servlet.http.HttpServletRequest;
import java.util.Collections;
import org.jspecify.annotations.Nullable;
import org.springframework.http.ETag;
import org.springframework.http.HttpHeaders;

/** A request's conditional headers (RFC 9110), held against the version of a buffer's contents. */
public record Preconditions(HttpServletRequest request, long version) {
  public static String etag(long version) {
    return "\"" + version + "\"";
  }

  /** For a change, which both If-Match and If-None-Match can refuse. */
  public void requireForChange() {
    requireMatch();
    if (isCached()) {
      throw failed(HttpHeaders.IF_NONE_MATCH);
    }
  }

  public void requireMatch() {
    if (request.getHeader(HttpHeaders.IF_MATCH) != null && !lists(HttpHeaders.IF_MATCH, true)) {
      throw failed(HttpHeaders.IF_MATCH);
    }
  }

  /** Whether the client says that it has this version. */
  public boolean isCached() {
    return lists(HttpHeaders.IF_NONE_MATCH, false);
  }

  /** The Range header, unless it continues a download of another version. */
  public @Nullable String range() {
    String wanted = request.getHeader(HttpHeaders.IF_RANGE);
    return wanted == null || wanted.equals(etag(version))
        ? request.getHeader(HttpHeaders.RANGE)
        : null;
  }

  private boolean lists(String header, boolean strong) {
    ETag current = ETag.create(etag(version));
    return Collections.list(request.getHeaders(header)).stream()
        .flatMap(value -> ETag.parse(value).stream())
        .anyMatch(tag -> tag.isWildcard() || tag.compare(current, strong));
  }

  private Problem failed(String header) {
    return new Problem(
        Code.PRECONDITION_FAILED,
        "The condition %s: %s does not hold, since the buffer's ETag is now %s. Nothing was done."
            .formatted(header, Problem.quote(request.getHeader(header)), etag(version)));
  }
}
