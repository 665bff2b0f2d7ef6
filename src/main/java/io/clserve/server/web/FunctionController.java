package io.clserve.server.web;

import io.clserve.server.access.Identity;
import io.clserve.server.cluster.PeerFunctions;
import io.clserve.server.cluster.PeerPrograms;
import io.clserve.server.executions.Result;
import io.clserve.server.functions.CallParser;
import io.clserve.server.functions.Calls;
import io.clserve.server.functions.Catalog;
import io.clserve.server.functions.DocumentParser;
import io.clserve.server.functions.FunctionCall;
import io.clserve.server.functions.FunctionDescription;
import io.clserve.server.functions.FunctionDocument;
import io.clserve.server.functions.FunctionId;
import io.clserve.server.functions.FunctionVersion;
import io.clserve.server.functions.Publisher;
import io.clserve.server.http.BodyReader;
import io.clserve.server.http.Format;
import io.clserve.server.jobs.JobSubject;
import io.clserve.server.pool.Caller;
import io.clserve.server.requests.Body;
import io.clserve.server.requests.RequestParser;
import io.clserve.server.settings.Limits;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.URI;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

@RestController
record FunctionController(
    Catalog catalog,
    Publisher publisher,
    Calls calls,
    PeerFunctions peers,
    PeerPrograms peerPrograms,
    TaskRoute route,
    BodyReader bodies,
    RequestParser requests,
    Limits limits) {
  static final String FUNCTION = "/v1/functions/{name}";
  static final String VERSION = FUNCTION + "/versions/{version}";

  record Listing(List<FunctionDescription> functions) {}

  record Published(String name, int version) {}

  @GetMapping("/v1/functions")
  Listing list(Caller caller) throws InterruptedException {
    return new Listing(
        catalog.list(caller.tenant()).stream()
            .map(function -> catalog.describe(caller.tenant(), function))
            .toList());
  }

  @GetMapping({FUNCTION, VERSION})
  FunctionDescription describe(
      Caller caller,
      @PathVariable String name,
      @PathVariable @Nullable String version,
      HttpServletRequest request)
      throws InterruptedException {
    FunctionVersion function = catalog.find(caller.tenant(), name, version);
    FunctionDescription description = catalog.describe(caller.tenant(), function);
    return function.id().owner().equals(caller.tenant())
            && !Identity.of(request.getUserPrincipal()).mayOnlyCall()
        ? description.forOwner(function)
        : description;
  }

  @PutMapping(FUNCTION)
  ResponseEntity<Published> publish(
      Caller caller, @PathVariable String name, HttpServletRequest request)
      throws InterruptedException {
    Tenant tenant = caller.tenant();
    FunctionId id = FunctionId.own(tenant, name);
    peers.requireChangeable(tenant);
    Publisher.Published published;
    try (Body body = bodies.receive(request, tenant, TaskRoute.KINDS)) {
      FunctionDocument document =
          requests.metered(body, () -> new DocumentParser(body, limits).parse());
      for (String program : document.programIds()) {
        if (!peerPrograms.borrow(tenant, program)) {
          break; // Publishing tells of it.
        }
      }
      published = publisher.publish(id, document);
    }
    peers.announceChange(tenant);
    return ResponseEntity.status(published.isNew() ? HttpStatus.CREATED : HttpStatus.OK)
        .location(URI.create("/v1/functions/%s/versions/%d".formatted(name, published.number())))
        .body(new Published(name, published.number()));
  }

  @DeleteMapping({FUNCTION, VERSION})
  @ResponseStatus(HttpStatus.NO_CONTENT)
  void delete(Caller caller, @PathVariable String name, @PathVariable @Nullable String version)
      throws InterruptedException {
    FunctionId id = publisher.own(caller.tenant(), name, version);
    peers.requireChangeable(caller.tenant());
    publisher.delete(id, version);
    peers.announceChange(caller.tenant());
  }

  /** Mostly reached through {@link CallFilter}. */
  @PostMapping({FUNCTION, VERSION})
  void call(
      Caller caller,
      @PathVariable String name,
      @PathVariable @Nullable String version,
      HttpServletRequest request,
      HttpServletResponse response)
      throws InterruptedException, IOException {
    long startNanos = System.nanoTime();
    FunctionVersion function = catalog.find(caller.tenant(), name, version);
    Identity identity = Identity.of(request.getUserPrincipal());
    route.serve(caller, request, response, body -> parseCall(identity, function, body, startNanos));
  }

  TaskRoute.Parsed parseCall(
      Identity identity, FunctionVersion function, Body body, long startNanos)
      throws InterruptedException {
    CallParser fields = requests.read(body, () -> new CallParser(limits));
    FunctionCall call = fields.toCall();
    if (identity.mayOnlyCall() && !(call.keep().isEmpty() && call.residentIds().isEmpty())) {
      throw new Problem(
          Code.FORBIDDEN,
          "This key can only call functions, so its calls can neither name nor keep a"
              + " resident buffer.");
    }
    var called =
        new Result.FunctionName(function.id().nameFor(identity.tenant()), function.number());
    return new TaskRoute.Parsed(
        function.execution(),
        new JobSubject(JobSubject.Kind.CALL, fields.label(), called),
        call::residentIds,
        Format.ofResults(body.kind() == Body.Kind.SAFETENSORS),
        caller -> calls.accept(caller, function, call, body.segment(), startNanos));
  }
}
