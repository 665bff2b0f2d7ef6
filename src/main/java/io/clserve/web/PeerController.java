package io.clserve.web;

import io.clserve.cluster.PeerClient;
import io.clserve.cluster.PeerPrograms;
import io.clserve.model.Code;
import io.clserve.model.Problem;
import io.clserve.pool.Caller;
import io.clserve.programs.ProgramSource;
import io.clserve.programs.Programs;
import jakarta.servlet.http.HttpServletRequest;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** The routes that only replicas may call. */
@RestController
final class PeerController {
  private final Programs programs;

  PeerController(Programs programs) {
    this.programs = programs;
  }

  @GetMapping(PeerClient.PING)
  @ResponseStatus(HttpStatus.NO_CONTENT)
  void ping(HttpServletRequest request) {
    requirePeer(request);
  }

  @GetMapping(PeerPrograms.SOURCES + "{id}")
  ProgramSource source(Caller caller, @PathVariable String id, HttpServletRequest request) {
    requirePeer(request);
    return programs.find(caller.tenant(), id).source();
  }

  private static void requirePeer(HttpServletRequest request) {
    if (!PeerFilter.isFromPeer(request)) {
      throw new Problem(
          Code.ROUTE_NOT_FOUND,
          "Only replicas may call this route. /openapi.yaml lists the others.");
    }
  }
}
