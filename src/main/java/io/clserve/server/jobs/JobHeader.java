package io.clserve.server.jobs;

import io.clserve.shared.model.Tenant;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What is settled when a job is accepted. It is the first frame of the job's files.
 *
 * @param binary whether it came as safetensors, and so answers in that by default
 * @param total what its progress counts up to, as far as that shows before it runs
 */
record JobHeader(
    int format,
    String id,
    Tenant tenant,
    JobSubject subject,
    boolean binary,
    long total,
    Instant createdAt,
    String requestId,
    @Nullable Idempotency idempotency) {
  static final int FORMAT = 1;
}
