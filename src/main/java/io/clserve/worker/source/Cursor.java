package io.clserve.worker.source;

import java.util.List;
import java.util.Set;

/** A position in a list of tokens. */
final class Cursor {
  private static final Set<String> OPENING = Set.of("(", "[", "{");
  private static final Set<String> CLOSING = Set.of(")", "]", "}");

  private final List<String> tokens;
  private int at;

  Cursor(List<String> tokens) {
    this.tokens = tokens;
  }

  boolean hasNext() {
    return at < tokens.size();
  }

  /** The next token, which is empty at the end. */
  String peek() {
    return hasNext() ? tokens.get(at) : "";
  }

  String next() {
    if (!hasNext()) {
      throw new Unreadable();
    }
    return tokens.get(at++);
  }

  boolean take(String token) {
    boolean found = peek().equals(token);
    at += found ? 1 : 0;
    return found;
  }

  void require(String token) {
    if (!take(token)) {
      throw new Unreadable();
    }
  }

  /** Passes one token, or a bracket with all that it holds, and gives a cursor over the latter. */
  Cursor skip() {
    int start = at;
    int depth = 0;
    do {
      String token = next();
      depth += OPENING.contains(token) ? 1 : CLOSING.contains(token) ? -1 : 0;
    } while (depth > 0);
    return new Cursor(tokens.subList(start + 1, Math.max(start + 1, at - 1)));
  }
}
