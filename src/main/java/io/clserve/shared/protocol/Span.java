package io.clserve.shared.protocol;

/** A range of an attached segment of shared memory. */
public record Span(long segment, long offset, long bytes) {}
