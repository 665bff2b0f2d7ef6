package io.clserve.server.web;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.clserve.server.devices.Selector;
import io.clserve.server.formats.JsonInput;
import io.clserve.server.formats.Texts;
import io.clserve.server.requests.ProgramParser;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Problem;
import jakarta.servlet.http.HttpServletRequest;
import java.net.URLDecoder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.web.util.UriComponentsBuilder;

/**
 * A request's query parameters. The servlet's own would consume a body that curl has labelled as a
 * form.
 */
record QueryString(Map<String, List<String>> values) {
  static QueryString of(HttpServletRequest request) {
    var values = new LinkedHashMap<String, List<String>>();
    var encoded =
        UriComponentsBuilder.newInstance().query(request.getQueryString()).build().getQueryParams();
    encoded.forEach(
        (name, given) ->
            values.put(decode(name), given.stream().map(QueryString::decode).toList()));
    return new QueryString(values);
  }

  /** Refuses any other parameter, since a misspelt one would be silently ignored. */
  static QueryString of(HttpServletRequest request, String... known) {
    QueryString query = of(request);
    query.values.keySet().forEach(name -> Names.requireField(name, List.of(known)));
    return query;
  }

  private static String decode(@Nullable String text) {
    try {
      return URLDecoder.decode(requireNonNullElse(text, ""), UTF_8);
    } catch (IllegalArgumentException _) {
      throw Problem.request("query", "The query string is not validly percent-encoded.");
    }
  }

  long whole(String name, long otherwise) {
    List<String> given = values.get(name);
    if (given == null) {
      return otherwise;
    }
    if (given.size() > 1 || !given.getFirst().matches("\\d{1,18}")) {
      throw Problem.request(
          name,
          "'%s' must be one whole number, 0 or more, but is %s."
              .formatted(name, Problem.quote(String.join(",", given))));
    }
    return Long.parseLong(given.getFirst());
  }

  boolean flag(String name, boolean otherwise) {
    String given = String.join(",", values.getOrDefault(name, List.of("" + otherwise)));
    if (!given.matches("true|false")) {
      throw Problem.request(
          name, "'%s' must be true or false, but is %s.".formatted(name, Problem.quote(given)));
    }
    return given.equals("true");
  }

  QueryString without(String name) {
    var others = new LinkedHashMap<>(values);
    others.remove(name);
    return new QueryString(others);
  }

  /**
   * A selector from {@code device}, which is a word or JSON, or else from a selector's own fields.
   */
  Selector selector() {
    List<String> device = values.get("device");
    if (device == null) {
      return Selector.of(values);
    }
    if (values.size() > 1 || device.size() > 1) {
      throw Problem.request("device", "Give one 'device', and no other query parameter with it.");
    }
    String text = device.getFirst();
    return text.startsWith("{")
        ? JsonInput.read(Texts.encode(text), "device", ProgramParser::selector)
        : Selector.of(text);
  }
}
