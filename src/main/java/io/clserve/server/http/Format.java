package io.clserve.server.http;

import static java.util.stream.Collectors.joining;

import io.clserve.shared.model.Problem;
import jakarta.servlet.http.HttpServletRequest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.util.MimeTypeUtils;

/** The formats of an answer. */
public enum Format {
  JSON("application/json"),
  SAFETENSORS("application/x-safetensors"),
  NPY("application/x-npy"),
  BYTES("application/octet-stream"),
  PNG("image/png"),
  TEXT("text/plain");

  /** Those of a sweep's report, which has no tensors. */
  public static final List<Format> OF_REPORTS = List.of(JSON);

  private static final List<Format> OF_JSON = List.of(JSON, SAFETENSORS, NPY, BYTES, PNG);
  private static final List<Format> OF_BINARY = List.of(SAFETENSORS, JSON, NPY, BYTES, PNG);

  public final String mediaType;

  Format(String mediaType) {
    this.mediaType = mediaType;
  }

  /** Those of an execution's result, the default first. */
  public static List<Format> ofResults(boolean cameAsSafetensors) {
    return cameAsSafetensors ? OF_BINARY : OF_JSON;
  }

  /** The offered format that the Accept header likes best, or the first if it does not care. */
  public static Format choose(HttpServletRequest request, List<Format> offered) {
    String accept = String.join(", ", Collections.list(request.getHeaders(HttpHeaders.ACCEPT)));
    if (accept.isBlank() || accept.equals("*/*")) {
      return offered.getFirst();
    }
    try {
      var wanted = new ArrayList<>(MediaType.parseMediaTypes(accept));
      MimeTypeUtils.sortBySpecificity(wanted);
      for (MediaType type : wanted) {
        for (Format format : offered) {
          if (type.getQualityValue() > 0 && format.isRatedBy(type, wanted)) {
            return format;
          }
        }
      }
    } catch (IllegalArgumentException _) {
      // Refused below, like any other that cannot be met.
    }
    throw Problem.notAcceptable(
        "The Accept header %s cannot be met. Ask for one of: %s."
            .formatted(
                Problem.quote(accept),
                offered.stream().map(format -> format.mediaType).collect(joining(", "))));
  }

  /**
   * The narrowest range that includes a type gives its quality, so q=0 can take it from a wider.
   */
  private boolean isRatedBy(MediaType range, List<MediaType> all) {
    MediaType own = MediaType.valueOf(mediaType);
    return range.includes(own)
        && all.stream().noneMatch(other -> other.includes(own) && !other.includes(range));
  }
}
