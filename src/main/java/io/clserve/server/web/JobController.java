package io.clserve.server.web;

import io.clserve.server.access.Identity;
import io.clserve.server.cluster.ReplicaRouter;
import io.clserve.server.executions.Result;
import io.clserve.server.executions.TaskResult;
import io.clserve.server.formats.Layout;
import io.clserve.server.http.Format;
import io.clserve.server.jobs.Job;
import io.clserve.server.jobs.Jobs;
import io.clserve.server.pool.Caller;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import tools.jackson.databind.JsonNode;

@RestController
@RequestMapping("/v1/jobs")
record JobController(Jobs jobs, ResultWriter resultWriter, ReplicaRouter router) {
  private static final long MAX_WAIT_MILLIS = Duration.ofMinutes(5).toMillis();

  record Listing(List<?> jobs) {}

  @GetMapping
  Listing list(Caller caller, HttpServletRequest request) throws InterruptedException {
    List<?> own = jobs.list(caller.tenant()).stream().map(Job::describe).toList();
    Identity identity = Identity.of(request.getUserPrincipal());
    return new Listing(
        router.list(caller.tenant(), "jobs", own, "createdAt", request).stream()
            .filter(
                job ->
                    identity.mayFollow(
                        job instanceof JsonNode ofPeer
                            ? ofPeer.path("id").asString()
                            : ((Job.Description) job).id()))
            .toList());
  }

  @GetMapping("/{id}")
  Job.Description describe(Caller caller, @PathVariable String id, HttpServletRequest request)
      throws InterruptedException {
    Job job = jobs.find(caller.tenant(), id);
    long waitMillis = QueryString.of(request, "waitMs").whole("waitMs", 0);
    job.awaitEnd(Duration.ofMillis(Math.min(waitMillis, MAX_WAIT_MILLIS)));
    return job.describe();
  }

  @GetMapping("/{id}/result")
  void result(
      Caller caller,
      @PathVariable String id,
      HttpServletRequest request,
      HttpServletResponse response)
      throws IOException, InterruptedException {
    Job job = jobs.find(caller.tenant(), id);
    boolean partial = QueryString.of(request).flag("partial", false);
    try (TaskResult result = jobs.result(job, partial)) {
      resultWriter.send(
          result,
          result instanceof Result execution
              ? formatFor(execution, job, request)
              : Format.choose(request, Format.OF_REPORTS),
          request,
          response);
      if (!partial) {
        job.delivered();
      }
    }
  }

  private static Format formatFor(Result result, Job job, HttpServletRequest request) {
    Format format = Format.choose(request, Format.ofResults(job.isBinary()));
    var layouts = new LinkedHashMap<String, Layout>();
    result.outputs().forEach((name, tensor) -> layouts.put(name, tensor.layout()));
    ResultWriter.requireFit(format, layouts, !result.kept().isEmpty());
    if (result.findings() != null) {
      ResultWriter.requireRoomForFindings(format);
    }
    return format;
  }

  @PostMapping("/{id}/stop")
  Job.Description stop(Caller caller, @PathVariable String id) {
    Job job = jobs.find(caller.tenant(), id);
    job.stop();
    return job.describe();
  }

  @DeleteMapping("/{id}")
  @ResponseStatus(HttpStatus.NO_CONTENT)
  void delete(Caller caller, @PathVariable String id) throws InterruptedException {
    jobs.delete(caller.tenant(), id);
  }
}
