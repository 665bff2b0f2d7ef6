package io.clserve.shared.model;

import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Ids of what this run of the server makes. Each carries the run's epoch, and in a cluster the
 * replica's home, by which others find it.
 */
public final class Ids {
  private static final SecureRandom RANDOM = new SecureRandom();
  private static final String EPOCH = randomHex(4);
  private static final Pattern FORM =
      Pattern.compile("[a-z]+-([0-9a-f]{8})-[0-9a-f]{24}(?:-([0-9a-f]{20}))?");

  private static final int MARKED_DIGITS = 12;

  private static volatile String suffix = "";

  private Ids() {}

  public static String next(String kind) {
    return kind + "-" + EPOCH + "-" + randomHex(12) + suffix;
  }

  /** An id that any replica can tell, with no record of it, to have been given to this key. */
  public static String nextFor(String kind, String key) {
    return kind + "-" + EPOCH + "-" + marked(randomHex(MARKED_DIGITS / 2), key) + suffix;
  }

  public static boolean isFor(String id, String key) {
    if (!FORM.matcher(id).matches()) {
      return false;
    }
    String own = id.split("-", -1)[2];
    return own.equals(marked(own.substring(0, MARKED_DIGITS), key));
  }

  private static String marked(String random, String key) {
    return random + Hashes.of(List.of(random, key)).substring(0, MARKED_DIGITS);
  }

  /** Sets this process's home, 20 hexadecimal digits, before any id is given out. */
  public static void setHome(String home) {
    suffix = "-" + home;
  }

  /** Null unless a replica of a cluster gave out the id. */
  public static @Nullable String homeOf(String id) {
    var match = FORM.matcher(id);
    return match.matches() ? match.group(2) : null;
  }

  /** Whether the id was given out before this server started. */
  public static boolean isFromEarlierRun(String kind, String id) {
    var match = FORM.matcher(id);
    return id.startsWith(kind + "-") && match.matches() && !match.group(1).equals(EPOCH);
  }

  public static String randomHex(int bytes) {
    var random = new byte[bytes];
    RANDOM.nextBytes(random);
    return HexFormat.of().formatHex(random);
  }
}
