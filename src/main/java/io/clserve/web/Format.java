package io.clserve.web;

import static java.util.stream.Collectors.joining;

import io.clserve.model.Problem;
import jakarta.servlet.http.HttpServletRequest;
import java.util.ArrayList;
import java.util.List;
import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;
import org.springframework.util.MimeTypeUtils;

/** The formats of an answer. */
enum Format {
  JSON("application/json"),
  SAFETENSORS("application/x-safetensors"),
  NPY("application/x-npy"),
  BYTES("application/octet-stream"),
  PNG("image/png"),
  TEXT("text/plain");

  private static final List<Format> OF_JSON = List.of(JSON, SAFETENSORS, NPY, BYTES, PNG);
  private static final List<Format> OF_BINARY = List.of(SAFETENSORS, JSON, NPY, BYTES, PNG);

  final String mediaType;

  Format(String mediaType) {
    this.mediaType = mediaType;
  }

  /** The format for an execution's result. */
  static Format ofResult(HttpServletRequest request, boolean cameAsSafetensors) {
    return choose(request, cameAsSafetensors ? OF_BINARY : OF_JSON);
  }

  /** The format for a sweep's report, which has no tensors. */
  static Format ofReport(HttpServletRequest request) {
    return choose(request, List.of(JSON));
  }

  /** The offered format that the Accept header likes best, or the first if it does not care. */
  static Format choose(HttpServletRequest request, List<Format> offered) {
    String accept = request.getHeader(HttpHeaders.ACCEPT);
    if (accept == null || accept.isBlank() || accept.equals("*/*")) {
      return offered.getFirst();
    }
    try {
      var wanted = new ArrayList<>(MediaType.parseMediaTypes(accept));
      MimeTypeUtils.sortBySpecificity(wanted);
      for (MediaType type : wanted) {
        for (Format format : offered) {
          if (type.getQualityValue() > 0 && type.includes(MediaType.valueOf(format.mediaType))) {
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
}
