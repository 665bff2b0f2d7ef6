package io.clserve.client;

/**
 * One message of a build log.
 *
 * @param file {@code source}, {@code options}, or a header's name
 */
public record Diagnostic(String file, int line, int column, String severity, String message) {}
