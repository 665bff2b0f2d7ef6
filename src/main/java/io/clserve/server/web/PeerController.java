package io.clserve.server.web;

import io.clserve.server.cluster.PeerClient;
import io.clserve.server.cluster.PeerFilter;
import io.clserve.server.cluster.PeerFunctions;
import io.clserve.server.cluster.PeerJobs;
import io.clserve.server.cluster.PeerPrograms;
import io.clserve.server.functions.FolderWatcher;
import io.clserve.server.functions.FunctionFolder;
import io.clserve.server.jobs.IdempotencyKeys;
import io.clserve.server.jobs.Jobs;
import io.clserve.server.pool.Caller;
import io.clserve.server.programs.ProgramSource;
import io.clserve.server.programs.Programs;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import jakarta.servlet.http.HttpServletRequest;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.ModelAttribute;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** The routes that only replicas may call. */
@RestController
record PeerController(
    Programs programs,
    FunctionFolder folder,
    FolderWatcher watcher,
    Jobs jobs,
    IdempotencyKeys keys) {

  @GetMapping(PeerClient.PING)
  @ResponseStatus(HttpStatus.NO_CONTENT)
  void ping() {}

  @GetMapping(PeerPrograms.SOURCES + "{id}")
  ProgramSource source(Caller caller, @PathVariable String id) {
    return programs.find(caller.tenant(), id).source();
  }

  @GetMapping(PeerJobs.KNOWN + "{id}")
  boolean knowsJob(@PathVariable String id) {
    return jobs.knows(id);
  }

  @GetMapping(PeerJobs.KEYS + "{key}")
  IdempotencyKeys.Use useOfKey(Caller caller, @PathVariable String key) {
    return keys.useOf(caller.tenant(), key);
  }

  @GetMapping(PeerFunctions.PROBES + "{probe}")
  boolean hasProbe(@PathVariable String probe) {
    return folder.hasProbe(probe);
  }

  @PostMapping(PeerFunctions.REFRESH)
  @ResponseStatus(HttpStatus.NO_CONTENT)
  void refreshFunctions() throws InterruptedException {
    watcher.refresh();
  }

  /** Runs before each route. */
  @ModelAttribute
  void requirePeer(HttpServletRequest request) {
    if (!PeerFilter.isFromPeer(request)) {
      throw new Problem(
          Code.ROUTE_NOT_FOUND,
          "Only replicas may call this route. /openapi.yaml lists the others.");
    }
  }
}
