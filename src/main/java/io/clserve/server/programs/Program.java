package io.clserve.server.programs;

/** A program's source, with its id worked out. */
public record Program(String id, ProgramSource source) {
  public Program(ProgramSource source) {
    this(source.id(), source);
  }
}
