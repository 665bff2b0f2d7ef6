package io.clserve.shared.expressions;

/** What {@code /} does. */
public enum Division {
  EXACT,
  /** For work sizes, where {@code n / 64 * 64} is the least multiple of 64 that covers n. */
  ROUND_UP
}
