package io.clserve.server.web;

import io.clserve.server.cluster.ReplicaRouter;
import io.clserve.server.contexts.BatchResult;
import io.clserve.server.contexts.ContextDevices;
import io.clserve.server.contexts.ContextPrograms;
import io.clserve.server.contexts.Contexts;
import io.clserve.server.contexts.RemoteContext;
import io.clserve.server.http.BodyReader;
import io.clserve.server.http.Format;
import io.clserve.server.http.HangUpWatcher;
import io.clserve.server.http.ResponseSink;
import io.clserve.server.pool.Caller;
import io.clserve.server.requests.Body;
import io.clserve.server.settings.Limits;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.net.URI;
import java.util.List;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.DeleteMapping;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;

/** The routes of remote contexts. {@code docs/context-protocol.md} describes them. */
@RestController
@RequestMapping("/v1/contexts")
record ContextController(
    Contexts contexts,
    ContextDevices devices,
    ContextPrograms programs,
    BodyReader bodies,
    ReplicaRouter router,
    HangUpWatcher hangUps,
    Limits limits) {
  private static final List<Body.Kind> JSON = List.of(Body.Kind.JSON, Body.Kind.UNSTATED);
  private static final List<Body.Kind> FRAME = List.of(Body.Kind.BYTES, Body.Kind.UNSTATED);

  record Listing(List<?> contexts) {}

  @GetMapping("/devices")
  ContextDevices.Listing devices(Caller caller) throws InterruptedException {
    return devices.list(caller);
  }

  @PostMapping
  ResponseEntity<Contexts.Opened> open(Caller caller, HttpServletRequest request)
      throws InterruptedException {
    try (Body body = bodies.receive(request, caller.tenant(), JSON)) {
      Contexts.Opened opened = contexts.open(caller, body);
      return ResponseEntity.created(URI.create("/v1/contexts/" + opened.id()))
          .contentType(MediaType.APPLICATION_JSON)
          .body(opened);
    }
  }

  @GetMapping
  Listing list(Caller caller, HttpServletRequest request) throws InterruptedException {
    List<?> own =
        contexts.all().stream()
            .filter(context -> context.tenant().equals(caller.tenant()))
            .map(RemoteContext::describe)
            .toList();
    return new Listing(router.list(caller.tenant(), "contexts", own, "createdAt", request));
  }

  @GetMapping("/{id}")
  RemoteContext.Description describe(Caller caller, @PathVariable String id) {
    return contexts.find(caller.tenant(), id).describe();
  }

  @DeleteMapping("/{id}")
  @ResponseStatus(HttpStatus.NO_CONTENT)
  void delete(Caller caller, @PathVariable String id) {
    contexts.delete(caller.tenant(), id);
  }

  @PostMapping("/{id}/heartbeat")
  @ResponseStatus(HttpStatus.NO_CONTENT)
  void heartbeat(Caller caller, @PathVariable String id) {
    var _ = contexts.find(caller.tenant(), id);
  }

  @PostMapping("/{id}/programs")
  ContextPrograms.Outcome build(Caller caller, @PathVariable String id, HttpServletRequest request)
      throws InterruptedException {
    RemoteContext context = contexts.find(caller.tenant(), id);
    try (Body body = bodies.receive(request, caller.tenant(), JSON)) {
      return programs.build(caller, context, body);
    }
  }

  /** {@link BatchFilter} calls this ahead of Spring MVC, and so of its forwarding. */
  @PostMapping("/{id}/batches")
  void run(
      Caller caller,
      @PathVariable String id,
      HttpServletRequest request,
      HttpServletResponse response)
      throws InterruptedException, IOException {
    BatchResult result;
    try (Body body = bodies.receive(request, caller.tenant(), FRAME)) {
      if (router.forward(caller.tenant(), id, body, request, response)) {
        return;
      }
      RemoteContext context = contexts.find(caller.tenant(), id);
      result =
          hangUps.during(
              request,
              cancel -> {
                cancel.run();
                context.abandon();
              },
              () -> contexts.run(caller, context, body));
    }
    try (result) {
      byte[] head = result.head();
      MemorySegment data = result.data() == null ? MemorySegment.NULL : result.data().memory();
      var sink =
          new ResponseSink(request, response, Format.BYTES, head.length + data.byteSize(), limits);
      sink.write(head);
      sink.write(data);
    }
  }
}
