package io.clserve.web;

import io.clserve.executions.Outcome;
import io.clserve.executions.Result;
import io.clserve.formats.Layout;
import io.clserve.jobs.Job;
import io.clserve.jobs.Jobs;
import io.clserve.pool.Caller;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/v1/jobs")
final class JobController {
  private static final long MAX_WAIT_MILLIS = Duration.ofMinutes(5).toMillis();

  private final Jobs jobs;
  private final Answers answers;
  private final Replicas replicas;

  JobController(Jobs jobs, Answers answers, Replicas replicas) {
    this.jobs = jobs;
    this.answers = answers;
    this.replicas = replicas;
  }

  @GetMapping
  Map<String, Object> list(Caller caller, HttpServletRequest request) throws InterruptedException {
    List<?> own = jobs.list(caller.tenant()).stream().map(Job::describe).toList();
    return replicas.list(caller.tenant(), "jobs", own, "createdAt", request);
  }

  @GetMapping("/{id}")
  Map<String, @Nullable Object> describe(
      Caller caller, @PathVariable String id, HttpServletRequest request)
      throws InterruptedException {
    Job job = jobs.find(caller.tenant(), id);
    job.awaitEnd(
        Duration.ofMillis(
            Math.min(QueryString.of(request, "waitMs").whole("waitMs", 0), MAX_WAIT_MILLIS)));
    return job.describe();
  }

  @GetMapping("/{id}/result")
  void result(
      Caller caller,
      @PathVariable String id,
      HttpServletRequest request,
      HttpServletResponse response)
      throws IOException {
    Job job = jobs.find(caller.tenant(), id);
    try (Outcome outcome = job.result()) {
      answers.send(
          outcome,
          outcome instanceof Result result
              ? formatFor(result, job, request)
              : Format.ofReport(request),
          request,
          response);
      job.delivered();
    }
  }

  private static Format formatFor(Result result, Job job, HttpServletRequest request) {
    Format format = Format.ofResult(request, job.isBinary());
    var layouts = new LinkedHashMap<String, Layout>();
    result.outputs().forEach((name, tensor) -> layouts.put(name, tensor.layout()));
    Answers.requireFit(format, layouts, !result.kept().isEmpty());
    if (result.findings() != null) {
      Answers.requireRoomForFindings(format);
    }
    return format;
  }

  @DeleteMapping("/{id}")
  @ResponseStatus(HttpStatus.NO_CONTENT)
  void delete(Caller caller, @PathVariable String id) throws InterruptedException {
    jobs.delete(caller.tenant(), id);
  }
}
