package io.clserve.server.http;

import io.clserve.shared.model.Code;

/** The event of an HTTP request's being answered with a problem. */
public record RequestFailed(Code code) {}
