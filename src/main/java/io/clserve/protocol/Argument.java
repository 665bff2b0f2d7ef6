package io.clserve.protocol;

import io.clserve.model.Sampling;

/** What one parameter of a launch is set to. */
public sealed interface Argument {
  record ByValue(Bytes bytes) implements Argument {}

  record Stored(int storage) implements Argument {}

  record NullPointer() implements Argument {}

  record Local(long bytes) implements Argument {}

  record Sampled(Sampling sampling) implements Argument {}
}
