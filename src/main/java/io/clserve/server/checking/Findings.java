package io.clserve.server.checking;

import static java.util.Objects.requireNonNullElse;

import io.clserve.shared.model.Finding;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads Oclgrind's reports as they come, and merges repeats, so that millions take no more memory
 * than one. A report is an empty line, a heading, and lines that start with a tab.
 */
final class Findings {
  private static final int MAX_FINDINGS = 200;
  private static final int MAX_LINE_CHARS = 500;
  private static final int MAX_REPORT_LINES = 32;

  private static final Pattern PLACE =
      Pattern.compile(
          "\tAt line (\\d{1,9})(?: \\(column (\\d{1,9})\\))? of"
              + " (?:.*headers-\\p{XDigit}+/)?(?:\\./)*(.*):");
  private static final Pattern KERNEL = Pattern.compile("\tKernel: (\\w+)");
  private static final Pattern WORK_ITEM = Pattern.compile("Global(\\([\\d,]+\\))");
  private static final Pattern ADDRESS =
      Pattern.compile("at (\\w+) memory address 0x(\\p{XDigit}{1,16})");

  /** Each kind, by words of its heading. The first that matches counts. */
  private static final List<Map.Entry<String, String>> KINDS =
      List.of(
          Map.entry("Invalid read", "invalid-read"),
          Map.entry("Invalid write", "invalid-write"),
          Map.entry("data race", "data-race"),
          Map.entry("divergence detected (barrier)", "barrier-divergence"),
          Map.entry("divergence detected", "async-copy-divergence"),
          Map.entry("exceeds static array size", "array-bounds"),
          Map.entry("aligned", "misaligned-access"),
          Map.entry("FATAL ERROR", "simulator-error"));

  private record Place(String file, int line, int column) {}

  private record Key(String kind, @Nullable String kernel, Set<Place> places) {}

  private final Map<Key, Finding> merged = new LinkedHashMap<>();
  private final StringBuilder line = new StringBuilder();
  private final List<String> report = new ArrayList<>();
  private long leftOut;

  /** Takes the next piece of the text. */
  synchronized void read(String piece) {
    for (int at = 0; at < piece.length(); at++) {
      if (piece.charAt(at) == '\n') {
        endLine();
      } else if (line.length() < MAX_LINE_CHARS) {
        line.append(piece.charAt(at));
      }
    }
  }

  private void endLine() {
    if (line.isEmpty()) {
      endReport();
    } else if (report.size() < MAX_REPORT_LINES) {
      report.add(line.toString());
    }
    line.setLength(0);
  }

  private void endReport() {
    // Other text, such as the JVM's, has no indented line.
    if (report.stream().anyMatch(each -> each.startsWith("\t"))) {
      String heading = report.getFirst();
      add(
          KINDS.stream()
              .filter(kind -> heading.contains(kind.getKey()))
              .map(Map.Entry::getValue)
              .findFirst()
              .orElse("other"));
    }
    report.clear();
  }

  private void add(String kind) {
    List<Place> places =
        report.stream()
            .map(PLACE::matcher)
            .filter(Matcher::matches)
            .map(
                at ->
                    new Place(
                        at.group(3),
                        Integer.parseInt(at.group(1)),
                        Integer.parseInt(requireNonNullElse(at.group(2), "0"))))
            .toList();
    String kernel =
        report.stream()
            .map(KERNEL::matcher)
            .filter(Matcher::matches)
            .map(name -> name.group(1))
            .findFirst()
            .orElse(null);
    var key = new Key(kind, kernel, Set.copyOf(places));
    Finding known = merged.get(key);
    if (known != null) {
      merged.put(
          key,
          new Finding(
              kind,
              kernel,
              known.file(),
              known.line(),
              known.column(),
              known.message(),
              known.count() + 1));
    } else if (merged.size() < MAX_FINDINGS) {
      Place place = places.isEmpty() ? new Place("source", 0, 0) : places.getFirst();
      merged.put(
          key,
          new Finding(
              kind, kernel, place.file, place.line, place.column, message(kind, places), 1));
    } else {
      leftOut++;
    }
  }

  private String message(String kind, List<Place> places) {
    if (kind.equals("simulator-error")) {
      return "The simulator could not go on, so the check is incomplete: %s."
          .formatted(report.get(1).strip());
    }
    var message =
        new StringBuilder(ADDRESS.matcher(report.getFirst()).replaceFirst(Findings::offset));
    List<String> items =
        report.stream()
            .flatMap(each -> WORK_ITEM.matcher(each).results())
            .map(item -> item.group(1))
            .toList();
    if (!items.isEmpty()) {
      message.append(", by work-item ").append(String.join(" and ", items));
    }
    report.stream()
        .filter(each -> each.startsWith("\tOnly "))
        .forEach(each -> message.append(". ").append(each.strip()));
    if (places.size() > 1 && !places.get(1).equals(places.getFirst())) {
      message.append(
          ". The other place is %s:%d:%d"
              .formatted(places.get(1).file, places.get(1).line, places.get(1).column));
    }
    return message.append('.').toString();
  }

  /** An address is a buffer's number and then an offset, which a negative index takes below 0. */
  private static String offset(MatchResult address) {
    int numberBits = address.group(1).equals("private") ? 32 : 16;
    return "at byte %d of a %s buffer"
        .formatted(
            Long.parseUnsignedLong(address.group(2), 16) << numberBits >> numberBits,
            address.group(1));
  }

  /** In the order in which they first came. Call this when the text has ended. */
  synchronized List<Finding> all() {
    endReport();
    var all = new ArrayList<>(merged.values());
    if (leftOut > 0) {
      all.add(
          new Finding(
              "other",
              null,
              "source",
              0,
              0,
              "There are faults in more than %d places. Mend these, and check again."
                  .formatted(MAX_FINDINGS),
              leftOut));
    }
    return all;
  }
}
