package io.clserve.server.formats;

import java.util.Locale;

/** How a JSON answer gives an output's values. */
public enum Encoding {
  NESTED,
  FLAT,
  BASE64;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
