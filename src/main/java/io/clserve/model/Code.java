package io.clserve.model;

import java.util.Locale;

/** The stable error codes of the API, each with its HTTP status. */
public enum Code {
  INVALID_REQUEST(400),
  UNAUTHORIZED(401),
  FORBIDDEN_ORIGIN(403),
  PROGRAM_NOT_FOUND(404),
  BUFFER_NOT_FOUND(404),
  JOB_NOT_FOUND(404),
  DEVICE_NOT_FOUND(404),
  PLATFORM_NOT_FOUND(404),
  ROUTE_NOT_FOUND(404),
  METHOD_NOT_ALLOWED(405),
  REQUEST_TIMEOUT(408),
  JOB_NOT_FINISHED(409),
  BUFFER_LOST(410),
  JOB_LOST(410),
  TOO_LARGE(413),
  QUOTA_EXCEEDED(413),
  UNSUPPORTED_FORMAT(415),
  RANGE_NOT_SATISFIABLE(416),
  BUILD_FAILED(422),
  INVALID_ARGUMENT(422),
  KERNEL_NOT_FOUND(422),
  INVALID_WORK_SIZE(422),
  NO_MATCHING_DEVICE(422),
  KERNEL_CRASHED(422),
  KERNEL_TIMEOUT(422),
  BUILD_TIMEOUT(422),
  CHECK_UNAVAILABLE(422),
  OUTCOME_UNKNOWN(424),
  OVERLOADED(429),
  INTERNAL_ERROR(500),
  DEVICE_UNAVAILABLE(503),
  REPLICA_UNAVAILABLE(503);

  private final int status;
  private final String label = name().toLowerCase(Locale.ROOT).replace('_', '-');

  Code(int status) {
    this.status = status;
  }

  public int status() {
    return status;
  }

  @Override
  public String toString() {
    return label;
  }
}
