package io.clserve.server.functions;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import java.net.URLDecoder;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A function's name, with the tenant that owns it. */
public record FunctionId(Tenant owner, String name) {
  static final String NAME = "[\\w-]{1,64}";
  static final String NUMBER = "[1-9]\\d{0,8}";
  static final String OWNER = "(?:[\\w@-]|~\\p{XDigit}{2})(?:[\\w@.-]|~\\p{XDigit}{2})*?";

  private static final Pattern OWN = Pattern.compile(NAME);
  private static final Pattern QUALIFIED = Pattern.compile("(%s)\\.(%s)".formatted(OWNER, NAME));
  private static final Pattern UNSAFE = Pattern.compile("^\\.|[^\\w@.-]");
  private static final int MAX_CHARS = 255;

  /** What a caller means by {@code NAME} or {@code OWNER.NAME}. Null if it is neither. */
  static @Nullable FunctionId parse(Tenant caller, String text) {
    if (OWN.matcher(text).matches()) {
      return new FunctionId(caller, text);
    }
    Matcher parts = QUALIFIED.matcher(text);
    return text.length() <= MAX_CHARS && parts.matches()
        ? new FunctionId(ownerSpelt(parts.group(1)), parts.group(2))
        : null;
  }

  /** A name under which a tenant may publish. */
  public static FunctionId own(Tenant tenant, String name) {
    if (!OWN.matcher(name).matches()) {
      throw Problem.request(
          "name",
          "A function's name has 1 to 64 letters, digits, '-' and '_', but this one is %s."
              .formatted(Problem.quote(name)));
    }
    return new FunctionId(tenant, name);
  }

  static Tenant ownerSpelt(String spelling) {
    return new Tenant(URLDecoder.decode(spelling.replace('~', '%'), UTF_8));
  }

  /** The owner as it stands in a path or a URL: {@code oidc/ann} is {@code oidc~2Fann}. */
  String ownerSpelling() {
    HexFormat escapes = HexFormat.of().withPrefix("~").withUpperCase();
    return UNSAFE
        .matcher(owner.name())
        .replaceAll(unsafe -> escapes.formatHex(unsafe.group().getBytes(UTF_8)));
  }

  /** The name by which that tenant calls it. */
  public String nameFor(Tenant caller) {
    return caller.equals(owner) ? name : ownerSpelling() + "." + name;
  }

  @Override
  public String toString() {
    return nameFor(Tenant.DEFAULT);
  }
}
