package io.clserve.model;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Helps with names that a caller got wrong. */
public final class Names {
  private static final int MAX_LISTED = 32;
  private static final int MAX_COMPARED_CHARS = 64;

  private Names() {}

  public static void requireField(String field, List<String> known) {
    if (!known.contains(field)) {
      throw Problem.request(
          field, "Unknown field %s. %s".formatted(Problem.quote(field), suggest(field, known)));
    }
  }

  /** Names the nearest known name, and then all of them. */
  public static String suggest(String wrong, Collection<String> known) {
    Optional<String> nearest =
        known.stream()
            .min(
                Comparator.comparing(
                    name ->
                        LevenshteinDistance.getDefaultInstance()
                            .apply(comparable(wrong), comparable(name))));
    return nearest
        .map(
            name ->
                "Did you mean "
                    + Problem.quote(name)
                    + "?"
                    + (known.size() > 1 ? " The choices are: " + list(known) + "." : ""))
        .orElse("There are none to choose from.");
  }

  public static String list(Collection<String> names) {
    return names.stream().limit(MAX_LISTED).collect(joining(", "))
        + (names.size() > MAX_LISTED ? ", ..." : "");
  }

  private static String comparable(String name) {
    return name.substring(0, Math.min(name.length(), MAX_COMPARED_CHARS)).toLowerCase(Locale.ROOT);
  }
}
