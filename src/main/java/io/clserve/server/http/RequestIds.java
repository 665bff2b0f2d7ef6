package io.clserve.server.http;

import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.util.HexFormat;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;

/** The id by which a caller's answer and the server's log name the same request. */
public final class RequestIds {
  public static final String HEADER = "X-Request-Id";

  private static final Pattern PLAIN = Pattern.compile("[\\w.:-]{1,128}");

  private RequestIds() {}

  /** Puts the id on the answer, once. A proxy's or caller's own is kept if it is safe to log. */
  public static String assign(HttpServletRequest request, HttpServletResponse response) {
    String id = response.getHeader(HEADER);
    if (id == null) {
      String given = request.getHeader(HEADER);
      id =
          given != null && PLAIN.matcher(given).matches()
              ? given
              : HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextLong());
      response.setHeader(HEADER, id);
    }
    return id;
  }
}
