package io.clserve.shared.model;

import static java.util.Objects.requireNonNullElse;

import java.util.Optional;
import java.util.regex.Pattern;

/** An OpenCL version. */
public record Version(int major, int minor) {
  private static final Pattern NUMBER =
      Pattern.compile("(?:OpenCL )?(\\d{1,3})(?:\\.(\\d{1,3}))?(?: .*)?", Pattern.DOTALL);

  /** Reads {@code 1.2}, or a driver's {@code OpenCL 1.2 and more words}. */
  public static Optional<Version> parse(String text) {
    var match = NUMBER.matcher(text);
    return match.matches()
        ? Optional.of(
            new Version(
                Integer.parseInt(match.group(1)),
                Integer.parseInt(requireNonNullElse(match.group(2), "0"))))
        : Optional.empty();
  }

  /** Whether a driver's version text names this version or a later one. */
  public boolean isMetBy(String text) {
    return parse(text)
        .filter(has -> has.major > major || (has.major == major && has.minor >= minor))
        .isPresent();
  }

  @Override
  public String toString() {
    return major + "." + minor;
  }
}
