package io.clserve.server.contexts;

/** The event of a batch's having run. */
public record BatchEnded(String device, int commands, int failedCommands) {}
