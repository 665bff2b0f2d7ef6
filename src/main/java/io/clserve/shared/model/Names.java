package io.clserve.shared.model;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.apache.commons.text.similarity.DamerauLevenshteinDistance;

/** Helps with names that a caller got wrong. */
public final class Names {
  private static final int MAX_LISTED = 32;
  private static final int MAX_COMPARED_CHARS = 64;
  private static final int MAX_SLIPS = 2;
  private static final int MIN_OVERLAP_CHARS = 3;

  private Names() {}

  public static void requireField(String field, List<String> known) {
    if (!known.contains(field)) {
      throw unknownField(field, known);
    }
  }

  public static Problem unknownField(String field, List<String> known) {
    return Problem.request(
        field, "Unknown field %s. %s".formatted(Problem.quote(field), suggest(field, known)));
  }

  /** Names a known name that is close, if there is one, and then all of them. */
  public static String suggest(String wrong, Collection<String> known) {
    if (known.isEmpty()) {
      return "There are none to choose from.";
    }
    String choices =
        (known.size() > 1 ? "The choices are: " : "The only choice is: ") + list(known) + ".";
    return closest(wrong, known)
        .map(
            name ->
                "Did you mean "
                    + Problem.quote(name)
                    + "?"
                    + (known.size() > 1 ? " " + choices : ""))
        .orElse(choices);
  }

  /** The name that is a slip or two away, or else the only one that it shortens or lengthens. */
  public static Optional<String> closest(String wrong, Collection<String> known) {
    String given = comparable(wrong);
    List<String> overlapping =
        known.stream().filter(name -> overlap(given, comparable(name))).toList();
    return known.stream()
        .filter(name -> slips(given, name) <= Math.clamp(given.length() / 3, 1, MAX_SLIPS))
        // Any one letter is a slip away from any other, which is no hint among several.
        .filter(
            name ->
                known.size() == 1 || slips(given, name) < Math.max(given.length(), name.length()))
        .min(Comparator.comparingInt(name -> slips(given, name)))
        .or(() -> overlapping.size() == 1 ? Optional.of(overlapping.getFirst()) : Optional.empty());
  }

  private static int slips(String given, String name) {
    return new DamerauLevenshteinDistance().apply(given, comparable(name));
  }

  private static boolean overlap(String one, String other) {
    return Math.min(one.length(), other.length()) >= MIN_OVERLAP_CHARS
        && (one.startsWith(other)
            || other.startsWith(one)
            || one.endsWith(other)
            || other.endsWith(one));
  }

  public static String list(Collection<String> names) {
    return names.stream().limit(MAX_LISTED).collect(joining(", "))
        + (names.size() > MAX_LISTED ? ", ..." : "");
  }

  private static String comparable(String name) {
    return name.substring(0, Math.min(name.length(), MAX_COMPARED_CHARS)).toLowerCase(Locale.ROOT);
  }
}
