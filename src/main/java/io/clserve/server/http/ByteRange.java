package io.clserve.server.http;

import io.clserve.server.buffers.Transfers;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import jakarta.servlet.http.HttpServletResponse;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpRange;

/** The part of a buffer that a Range header asks for. */
public record ByteRange(long offset, long bytes, long total, boolean partial)
    implements Transfers.Range {
  private static final Pattern UNIT = Pattern.compile("(?i)^bytes(?![\\w-])");

  /** A Range in another unit is ignored, as RFC 9110 asks. */
  public static ByteRange of(@Nullable String header, long total, HttpServletResponse response) {
    if (header == null || !UNIT.matcher(header).find()) {
      return new ByteRange(0, total, total, false);
    }
    try {
      List<HttpRange> ranges = HttpRange.parseRanges(header.toLowerCase(Locale.ROOT));
      long first = ranges.size() == 1 ? ranges.getFirst().getRangeStart(total) : total;
      if (first < total) {
        return new ByteRange(first, ranges.getFirst().getRangeEnd(total) - first + 1, total, true);
      }
    } catch (IllegalArgumentException _) {
      // Refused below.
    }
    response.setHeader(HttpHeaders.CONTENT_RANGE, "bytes */" + total);
    throw new Problem(
        Code.RANGE_NOT_SATISFIABLE,
        "The Range %s is not one range within the buffer's %d bytes, such as bytes=0-99."
            .formatted(Problem.quote(header), total));
  }

  public void announce(HttpServletResponse response) {
    response.setHeader(HttpHeaders.ACCEPT_RANGES, "bytes");
    if (partial) {
      response.setStatus(HttpServletResponse.SC_PARTIAL_CONTENT);
      response.setHeader(
          HttpHeaders.CONTENT_RANGE, "bytes %d-%d/%d".formatted(offset, offset + bytes - 1, total));
    }
  }
}
