package io.clserve.worker.source;

import static java.util.stream.Collectors.toSet;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.FilenameUtils;

/** A program's source and headers, in lines without comments. */
public final class ProgramText {
  private static final Pattern CONDITIONAL = Pattern.compile("\\s*+#\\s*+(?:el)?if\\w*+(.*)");
  private static final Pattern DEFINITION = Pattern.compile("\\s*+#\\s*+define\\s++(\\w++).*");
  private static final Pattern AGGREGATE =
      Pattern.compile("\\b(?:struct|union|typedef\\b[^;\\[]{0,200}+\\[)");
  private static final int MAX_FOREIGN_NAMES = 1024;

  private final List<String> source;
  private final Map<String, List<String>> headers = new HashMap<>();
  private final List<String> folders;

  /**
   * @param folders where headers are looked for, as {@code -I} gives them
   */
  public ProgramText(String source, Map<String, String> headers, List<String> folders) {
    // A program that declares no struct, union or array type is not worth reading.
    boolean matters =
        Stream.concat(Stream.of(source), headers.values().stream())
            .anyMatch(text -> AGGREGATE.matcher(text).find());
    this.source = matters ? Tokens.lines(source) : List.of();
    this.folders = folders;
    if (matters) {
      headers.forEach((name, text) -> this.headers.put(name, Tokens.lines(text)));
    }
  }

  /** The names that its conditionals test and that it never defines, which a driver may. */
  public List<String> foreignMacros() {
    Set<String> own = captured(DEFINITION).collect(toSet());
    return captured(CONDITIONAL)
        .flatMap(Tokens::in)
        .filter(token -> Tokens.isName(token) && !token.equals("defined") && !own.contains(token))
        .distinct()
        .limit(MAX_FOREIGN_NAMES)
        .toList();
  }

  private Stream<String> captured(Pattern pattern) {
    return Stream.concat(source.stream(), headers.values().stream().flatMap(List::stream))
        .map(pattern::matcher)
        .filter(Matcher::matches)
        .map(line -> line.group(1));
  }

  List<String> sourceLines() {
    return source;
  }

  List<String> headerLines(String header) {
    return headers.getOrDefault(header, List.of());
  }

  /** The header that an {@code #include} in a file means. */
  Optional<String> header(String included, String from) {
    String beside = from.substring(0, from.lastIndexOf('/') + 1);
    return Stream.concat(Stream.of(beside, ""), folders.stream().map(folder -> folder + "/"))
        .map(folder -> FilenameUtils.normalize(folder + included, true))
        .filter(headers::containsKey)
        .findFirst();
  }
}
