package io.clserve.server.programs;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.clserve.shared.model.Hashes;
import io.clserve.shared.model.Problem;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** All that a program is built from. Creating one checks it. */
public record ProgramSource(String source, String options, Map<String, String> headers) {
  private static final Pattern HEADER_NAME =
      Pattern.compile("(?:[\\p{L}\\p{N}_+@=,. -]{1,60}/){0,15}[\\p{L}\\p{N}_+@=,. -]{1,120}");
  private static final String BYTE_ORDER_MARK = "\uFEFF";

  public ProgramSource {
    source = clean("source", "The source", source);
    var sorted = new TreeMap<String, String>();
    headers.forEach(
        (name, text) ->
            sorted.put(headerName(name), clean("headers", "Header " + Problem.quote(name), text)));
    for (String name : sorted.keySet()) {
      String below = sorted.ceilingKey(name + "/");
      if (below != null && below.startsWith(name + "/")) {
        throw Problem.request(
            "headers", Problem.quote(name) + " is both a header and a folder of headers.");
      }
    }
    headers = Collections.unmodifiableMap(sorted);
  }

  private static String clean(String field, String what, String text) {
    if (text.indexOf('\0') >= 0) {
      Optional<String> compiled = OtherLanguages.ofBinary(text);
      if (compiled.isPresent()) {
        throw Problem.request(
            field, "%s is %s. %s".formatted(what, compiled.get(), OtherLanguages.ADVICE));
      }
      throw Problem.request(
          field,
          what
              + " contains a NUL character. Send text in UTF-8, or in UTF-16 with its byte order"
              + " mark.");
    }
    return text.startsWith(BYTE_ORDER_MARK) ? text.substring(1) : text;
  }

  private static String headerName(String given) {
    String name = given.replaceFirst("^\\./", "");
    if (!HEADER_NAME.matcher(name).matches()
        || name.getBytes(UTF_8).length > 255
        || ("/" + name + "/").matches(".*/\\.{1,2}/.*")) {
      throw Problem.request(
          "headers",
          "The header name %s must be a short relative path such as 'lib/util.h', without '..'."
              .formatted(Problem.quote(given)));
    }
    return name;
  }

  /** The same on every replica and in every release. */
  public String id() {
    var texts = new ArrayList<>(List.of(source, options));
    headers.forEach((name, text) -> texts.addAll(List.of(name, text)));
    return Hashes.of(texts);
  }

  /** The macros that its options define, with their text. */
  public Map<String, String> defines() {
    var defines = new HashMap<String, String>();
    for (String line : BuildOptions.of(this).defines().lines().toList()) {
      String[] words = line.split(" ", 3);
      if (words.length == 3) {
        defines.put(words[1], words[2]);
      } else {
        defines.remove(words[1]);
      }
    }
    return defines;
  }

  public long chars() {
    return source.length()
        + headers.entrySet().stream()
            .mapToLong(header -> header.getKey().length() + header.getValue().length())
            .sum();
  }

  public boolean mentions(String text) {
    return texts().anyMatch(each -> each.contains(text));
  }

  public boolean finds(Pattern pattern) {
    return texts().anyMatch(pattern.asPredicate());
  }

  /** Its source, options and headers. */
  Stream<String> texts() {
    return Stream.concat(Stream.of(source, options), headers.values().stream());
  }

  /** The line that a message is about, or nothing if it is in no file of this program. */
  String lineOf(Diagnostic message) {
    String text =
        message.file().equals("source") ? source : headers.getOrDefault(message.file(), "");
    return text.lines().skip(Math.max(0, message.line() - 1)).findFirst().orElse("");
  }
}
