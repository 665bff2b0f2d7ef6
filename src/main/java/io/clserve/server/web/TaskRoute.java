package io.clserve.server.web;

import io.clserve.server.access.Identity;
import io.clserve.server.cluster.PeerJobs;
import io.clserve.server.cluster.ReplicaRouter;
import io.clserve.server.executions.ResultSink;
import io.clserve.server.executions.Task;
import io.clserve.server.executions.TaskResult;
import io.clserve.server.formats.JsonOutput;
import io.clserve.server.formats.Layout;
import io.clserve.server.http.BodyReader;
import io.clserve.server.http.Format;
import io.clserve.server.http.HangUpWatcher;
import io.clserve.server.jobs.Idempotency;
import io.clserve.server.jobs.IdempotencyKeys;
import io.clserve.server.jobs.Job;
import io.clserve.server.jobs.JobSubject;
import io.clserve.server.jobs.Jobs;
import io.clserve.server.memory.MemoryBudgets;
import io.clserve.server.memory.Segment;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.pool.Caller;
import io.clserve.server.requests.Body;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.stereotype.Component;

/**
 * The one shape of every route that runs a task: receive the body, parse it, let the replica that
 * holds its buffers take over, and then run it for the waiting client or as a job.
 */
@Component
record TaskRoute(
    BodyReader bodies,
    ReplicaRouter router,
    Jobs jobs,
    IdempotencyKeys keys,
    PeerJobs peerJobs,
    HangUpWatcher hangUps,
    ResultWriter results,
    MemoryBudgets budgets) {
  static final List<Body.Kind> KINDS =
      List.of(Body.Kind.JSON, Body.Kind.SAFETENSORS, Body.Kind.FORM, Body.Kind.UNSTATED);
  private static final Pattern ASYNC = Pattern.compile("(?i)\\brespond-async\\b");

  /** What differs between routes. */
  interface Parser {
    Parsed parse(Body body) throws InterruptedException;
  }

  /**
   * A request that is well formed.
   *
   * @param execution what it runs
   * @param residentIds the buffers that place it, each with an argument that names it
   * @param formats those that its answer can have, the default first
   * @param accept makes its task, which must retain the body's segment
   */
  record Parsed(
      ExecutionRequest execution,
      JobSubject subject,
      Supplier<Map<String, String>> residentIds,
      List<Format> formats,
      Function<Caller, Task> accept) {}

  void serve(Caller caller, HttpServletRequest request, HttpServletResponse response, Parser parser)
      throws InterruptedException, IOException {
    if (request.getQueryString() != null && !request.getQueryString().isEmpty()) {
      throw Problem.request(
          "query",
          "This route takes no query parameters. Put 'device' and the other fields in the body.");
    }
    Tenant tenant = caller.tenant();
    Format format;
    TaskResult result;
    try (Body body = bodies.receive(request, tenant, KINDS)) {
      if (Collections.list(request.getHeaders("Prefer")).stream().anyMatch(ASYNC.asPredicate())) {
        serveJob(caller, body, parser, request, response);
        return;
      }
      Parsed parsed = parser.parse(body);
      if (router.forward(tenant, placingId(tenant, parsed, request), body, request, response)) {
        return;
      }
      router.borrowPrograms(tenant, parsed.execution);
      format = Format.choose(request, parsed.formats);
      if (parsed.execution.check()) {
        ResultWriter.requireRoomForFindings(format);
      }
      result = run(caller, parsed.accept.apply(caller), format, request);
    }
    // The body is closed by now, so that a slow reader holds only its result.
    try (result) {
      results.send(result, format, request, response);
    }
  }

  private @Nullable String placingId(Tenant tenant, Parsed parsed, HttpServletRequest request) {
    return router.mayAsk(request) ? router.placingId(tenant, parsed.residentIds.get()) : null;
  }

  private void serveJob(
      Caller caller,
      Body body,
      Parser parser,
      HttpServletRequest request,
      HttpServletResponse response)
      throws InterruptedException, IOException {
    Tenant tenant = caller.tenant();
    String callKey = Identity.of(request.getUserPrincipal()).callKey();
    String key = request.getHeader(Idempotency.HEADER);
    Idempotency idempotency =
        key == null ? null : Idempotency.of(key, callKey, request.getRequestURI(), body);
    // A repeat is not parsed, since the buffers that it names may have gone since.
    try (IdempotencyKeys.Claim claim =
        idempotency == null ? null : keys.claim(tenant, idempotency, peerJobs)) {
      Job.Description first = claim == null ? null : claim.first();
      if (first != null) {
        response.setHeader("Idempotent-Replayed", "true");
        accepted(first, response);
        return;
      }
      Parsed parsed = parser.parse(body);
      String placingId = placingId(tenant, parsed, request);
      if (claim != null && router.isElsewhere(placingId)) {
        claim.close(); // The replica of its buffers makes the claim.
      }
      if (!router.forward(tenant, placingId, body, request, response)) {
        router.borrowPrograms(tenant, parsed.execution);
        var job = new Jobs.Request(parsed.subject, body, callKey, idempotency, parsed.accept);
        accepted(jobs.submit(caller, job).describe(), response);
      }
    }
  }

  /** Runs and closes a task, for a client that waits for an answer in this format. */
  TaskResult run(Caller caller, Task task, Format format, HttpServletRequest request)
      throws InterruptedException, IOException {
    try (task) {
      return hangUps.during(request, task::cancelIfSafe, () -> task.run(direct(caller, format)));
    }
  }

  private ResultSink direct(Caller caller, Format format) {
    return new ResultSink() {
      @Override
      public void requireDeliverable(Map<String, Layout> outputs, boolean keepsAny) {
        ResultWriter.requireFit(format, outputs, keepsAny);
      }

      @Override
      public Segment resultSegment(long bytes) throws InterruptedException {
        return budgets.results().take(caller.tenant(), bytes);
      }
    };
  }

  private static void accepted(Job.Description job, HttpServletResponse response)
      throws IOException {
    response.setStatus(HttpServletResponse.SC_ACCEPTED);
    response.setHeader(HttpHeaders.LOCATION, "/v1/jobs/" + job.id());
    response.setHeader("Preference-Applied", "respond-async");
    response.setContentType(Format.JSON.mediaType);
    JsonOutput.MAPPER.writeValue(response.getOutputStream(), job);
  }
}
