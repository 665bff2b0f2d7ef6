package io.clserve.server.cluster;

import io.clserve.shared.model.Hashes;
import io.clserve.shared.model.Problem;
import java.net.InetAddress;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A replica's address, in one spelling, since ids name their owner by a hash of it.
 *
 * @param tag that hash
 */
public record Peer(String scheme, String host, int port, String tag) {
  static final int TAG_CHARS = 12;

  /** An IPv6 address may lack its brackets, as when Kubernetes fills in a pod's address. */
  private static final Pattern URL =
      Pattern.compile(
          "(https?)://(?:([\\w.-]+)|\\[?([0-9a-f]*:[0-9a-f.]*:[0-9a-f:.]+?)]?)(?::(\\d{1,5}))?/?");

  static Peer parse(String url) {
    Matcher parts = URL.matcher(url.strip().toLowerCase(Locale.ROOT));
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          "A replica's base URL must look like http://HOST:PORT, but one is " + Problem.quote(url));
    }
    String scheme = parts.group(1);
    return of(
        scheme,
        parts.group(2) != null
            ? parts.group(2)
            : InetAddress.ofLiteral(parts.group(3)).getHostAddress(),
        parts.group(4) != null
            ? Integer.parseInt(parts.group(4))
            : scheme.equals("http") ? 80 : 443);
  }

  static Peer of(String scheme, String host, int port) {
    return new Peer(
        scheme,
        host,
        port,
        Hashes.of(List.of(scheme, host, Integer.toString(port))).substring(0, TAG_CHARS));
  }

  @Override
  public String toString() {
    return scheme + "://" + (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
  }
}
