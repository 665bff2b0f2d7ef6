package io.clserve.server.access;

import static java.util.Objects.requireNonNullElse;

import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Refuses the requests that a foreign web page makes through a user's browser. */
@Component
public final class Origins {
  private static final Pattern LOOPBACK =
      Pattern.compile("(?i)localhost|.+\\.localhost|127(\\.\\d{1,3}){3}|\\[::1]|0\\.0\\.0\\.0");

  private static final Pattern PORT = Pattern.compile(":\\d+$");

  private final Access access;
  private final Settings.Auth auth;

  Origins(Access access, Settings settings) {
    this.access = access;
    this.auth = settings.auth();
  }

  public void check(@Nullable String origin, @Nullable String host) {
    // A page can point a name of its own at 127.0.0.1, and then counts as the same origin. It has
    // no key, though.
    String name = PORT.matcher(requireNonNullElse(host, "localhost")).replaceFirst("");
    if (access.isOpen()
        && !LOOPBACK.matcher(name).matches()
        && auth.allowedHosts().stream().noneMatch(name::equalsIgnoreCase)) {
      throw new Problem(
          Code.FORBIDDEN_ORIGIN,
          "The Host %s is not a loopback name, and this server has no keys. Use localhost, set a key, or add it to clserve.auth.allowed-hosts."
              .formatted(Problem.quote(name)));
    }
    if (origin != null
        && !origin.replaceFirst("^https?://", "").equalsIgnoreCase(host)
        && !auth.allowedOrigins().contains(origin)) {
      throw new Problem(
          Code.FORBIDDEN_ORIGIN,
          "Pages of %s may not call this server. Add it to clserve.auth.allowed-origins if they should."
              .formatted(Problem.quote(origin)));
    }
  }
}
