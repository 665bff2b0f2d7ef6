package io.clserve.server.plans;

import io.clserve.server.programs.ProgramSource;

/** How a request names its program. */
public sealed interface ProgramChoice {
  record Inline(ProgramSource source) implements ProgramChoice {}

  record Stored(String id) implements ProgramChoice {}
}
