package io.clserve.web;

import io.clserve.executions.Delivery;
import io.clserve.executions.Execution;
import io.clserve.executions.ExecutionRequest;
import io.clserve.executions.Executions;
import io.clserve.executions.Result;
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
  private final Jobs jobs;
  private final Answers answers;
  private final Staging staging;
  private final Limits limits;

  ExecutionController(
      Bodies bodies,
      Replicas replicas,
      Executions executions,
      Jobs jobs,
      Answers answers,
      Staging staging,
      Settings settings) {
    this.bodies = bodies;
    this.replicas = replicas;
    this.executions = executions;
    this.jobs = jobs;
    this.answers = answers;
    this.staging = staging;
    this.limits = settings.limits();
  }

  @PostMapping("/v1/executions")
  void run(Caller caller, HttpServletRequest request, HttpServletResponse response)
      throws InterruptedException, IOException {
    long startNanos = System.nanoTime();
    if (request.getQueryString() != null && !request.getQueryString().isEmpty()) {
      throw Problem.request(
          "query",
          "An execution takes no query parameters. Put 'device' and the other fields in the body.");
    }
    Format format;
    Result result;
    try (Body body = bodies.receive(request, caller.tenant(), KINDS)) {
      boolean binary = body.kind() == Body.Kind.SAFETENSORS;
      ExecutionRequest parsed = replicas.readOrForward(caller.tenant(), body, request, response);
      if (parsed == null) {
        return;
      }
      if (Collections.list(request.getHeaders("Prefer")).stream().anyMatch(ASYNC.asPredicate())) {
        accepted(jobs.submit(caller, parsed, body.spool().segment(), binary, startNanos), response);
        return;
      }
      format = Format.ofResult(request, binary);
      try (Execution execution =
          executions.accept(caller, parsed, body.spool().segment(), startNanos)) {
        result = execution.run(direct(caller, format));
      }
    }
    try (result) {
      answers.send(result, format, response);
    }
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
