package io.clserve.pool;

/** The event of a worker's ending other than by plan. */
public record WorkerEnded(String device, long pid, Death death) {}
