package io.clserve.executions;

import io.clserve.programs.ProgramSource;

/** How a request names its program. */
public sealed interface ProgramChoice {
  record Inline(ProgramSource source) implements ProgramChoice {}

  record Stored(String id) implements ProgramChoice {}
}
