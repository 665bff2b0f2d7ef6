package io.clserve.operations;

import io.clserve.model.Code;

/** The event of an HTTP request's being answered with a problem. */
public record RequestFailed(Code code) {}
