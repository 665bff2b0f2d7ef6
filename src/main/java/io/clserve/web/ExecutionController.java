package io.clserve.web;

import io.clserve.checking.Checks;
import io.clserve.executions.Delivery;
import io.clserve.executions.ExecutionRequest;
import io.clserve.executions.Executions;
import io.clserve.executions.Outcome;
import io.clserve.executions.Work;
import io.clserve.formats.JsonOutput;
import io.clserve.formats.Layout;
import io.clserve.jobs.Job;
import io.clserve.jobs.Jobs;
import io.clserve.model.Problem;
import io.clserve.pool.Caller;
import io.clserve.pool.Segment;
import io.clserve.pool.Staging;
import io.clserve.settings.Limits;
import io.clserve.settings.Settings;
import io.clserve.sweeps.SweepRequest;
import io.clserve.sweeps.Sweeps;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.springframework.http.HttpHeaders;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
final class ExecutionController {
  private static final List<Body.Kind> KINDS =
      List.of(Body.Kind.JSON, Body.Kind.SAFETENSORS, Body.Kind.FORM, Body.Kind.UNSTATED);
  private static final Pattern ASYNC = Pattern.compile("(?i)\\brespond-async\\b");

  private final Bodies bodies;
  private final Replicas replicas;
  private final Executions executions;
  private final Checks checks;
  private final Sweeps sweeps;
  private final Jobs jobs;
  private final Answers answers;
  private final Staging staging;
  private final Limits limits;

  ExecutionController(
      Bodies bodies,
      Replicas replicas,
      Executions executions,
      Checks checks,
      Sweeps sweeps,
      Jobs jobs,
      Answers answers,
      Staging staging,
      Settings settings) {
    this.bodies = bodies;
    this.replicas = replicas;
    this.executions = executions;
    this.checks = checks;
    this.sweeps = sweeps;
    this.jobs = jobs;
    this.answers = answers;
    this.staging = staging;
    this.limits = settings.limits();
  }

  /** Reached through {@link ExecutionServlet}. */
  void run(Caller caller, HttpServletRequest request, HttpServletResponse response)
      throws InterruptedException, IOException {
    long startNanos = System.nanoTime();
    requireNoQuery(request, "An execution");
    Format format;
    Outcome result;
    try (Body body = bodies.receive(request, caller.tenant(), KINDS)) {
      boolean binary = body.kind() == Body.Kind.SAFETENSORS;
      ExecutionRequest parsed = replicas.readOrForward(caller.tenant(), body, request, response);
      if (parsed == null) {
        return;
      }
      if (isAsync(request)) {
        accepted(
            jobs.submit(caller, binary, patient -> accept(patient, parsed, body, startNanos)),
            response);
        return;
      }
      format = Format.ofResult(request, binary);
      if (parsed.check()) {
        Answers.requireRoomForFindings(format);
      }
      try (Work execution = accept(caller, parsed, body, startNanos)) {
        result = execution.run(direct(caller, format));
      }
    }
    try (result) {
      answers.send(result, format, request, response);
    }
  }

  private Work accept(Caller caller, ExecutionRequest request, Body body, long startNanos) {
    return request.check()
        ? checks.accept(caller, request, body.spool().segment(), startNanos)
        : executions.accept(caller, request, body.spool().segment(), startNanos);
  }

  @PostMapping("/v1/sweeps")
  void sweep(Caller caller, HttpServletRequest request, HttpServletResponse response)
      throws InterruptedException, IOException {
    requireNoQuery(request, "A sweep");
    Format format = Format.ofReport(request);
    Outcome report;
    try (Body body = bodies.receive(request, caller.tenant(), KINDS)) {
      SweepRequest parsed = replicas.readSweepOrForward(caller.tenant(), body, request, response);
      if (parsed == null) {
        return;
      }
      Segment data = body.spool().segment();
      if (isAsync(request)) {
        accepted(
            jobs.submit(caller, false, patient -> sweeps.accept(patient, parsed, data)), response);
        return;
      }
      try (Work sweep = sweeps.accept(caller, parsed, data)) {
        report = sweep.run(direct(caller, format));
      }
    }
    try (report) {
      answers.send(report, format, request, response);
    }
  }

  private static void requireNoQuery(HttpServletRequest request, String what) {
    if (request.getQueryString() != null && !request.getQueryString().isEmpty()) {
      throw Problem.request(
          "query",
          what + " takes no query parameters. Put 'device' and the other fields in the body.");
    }
  }

  private static boolean isAsync(HttpServletRequest request) {
    return Collections.list(request.getHeaders("Prefer")).stream().anyMatch(ASYNC.asPredicate());
  }

  private Delivery direct(Caller caller, Format format) {
    return new Delivery() {
      @Override
      public void requireDeliverable(Map<String, Layout> outputs, boolean keepsAny) {
        Answers.requireFit(format, outputs, keepsAny);
      }

      @Override
      public Segment room(long bytes) throws InterruptedException {
        return staging.results().take(caller.tenant(), bytes, limits.memoryWait());
      }
    };
  }

  private static void accepted(Job job, HttpServletResponse response) throws IOException {
    response.setStatus(HttpServletResponse.SC_ACCEPTED);
    response.setHeader(HttpHeaders.LOCATION, "/v1/jobs/" + job.id());
    response.setHeader("Preference-Applied", "respond-async");
    response.setContentType(Format.JSON.mediaType);
    JsonOutput.MAPPER.writeValue(response.getOutputStream(), job.describe());
  }
}
