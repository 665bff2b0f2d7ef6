package io.clserve.server.web;

import io.clserve.server.buffers.Placement;
import io.clserve.server.cluster.PeerPrograms;
import io.clserve.server.cluster.ReplicaRouter;
import io.clserve.server.devices.Device;
import io.clserve.server.devices.Selector;
import io.clserve.server.formats.ContentSniffer;
import io.clserve.server.http.BodyReader;
import io.clserve.server.plans.ProgramChoice;
import io.clserve.server.pool.Caller;
import io.clserve.server.programs.Description;
import io.clserve.server.programs.ProgramSource;
import io.clserve.server.programs.Programs;
import io.clserve.server.requests.Body;
import io.clserve.server.requests.ExecutionParser;
import io.clserve.server.requests.ProgramParser;
import io.clserve.server.requests.RequestParser;
import io.clserve.server.settings.Limits;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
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

@RestController
@RequestMapping("/v1/programs")
record ProgramController(
    BodyReader bodyReader,
    RequestParser requests,
    Programs programs,
    Placement placement,
    ReplicaRouter router,
    PeerPrograms peerPrograms,
    Limits limits) {
  private static final List<Body.Kind> KINDS =
      List.of(Body.Kind.JSON, Body.Kind.FORM, Body.Kind.UNSTATED);

  record Listing(List<?> programs) {}

  @PostMapping
  @Nullable ResponseEntity<Description> store(
      Caller caller, HttpServletRequest request, HttpServletResponse response)
      throws InterruptedException, IOException {
    QueryString query = QueryString.of(request, "device", "store");
    boolean stores = query.flag("store", true);
    Selector asked = query.without("store").selector();
    try (Body body = bodyReader.receive(request, caller.tenant(), KINDS)) {
      ProgramParser fields = read(body, request);
      asked = fields.device().equals(Selector.ANY) ? asked : fields.device();
      if (router.forward(caller.tenant(), asked.id(), body, request, response)) {
        return null;
      }
      // The body stays open meanwhile, because the source's room on the heap goes with it.
      return build(caller, fields, asked, stores);
    }
  }

  private ResponseEntity<Description> build(
      Caller caller, ProgramParser fields, Selector asked, boolean stores)
      throws InterruptedException {
    if (!(fields.choice() instanceof ProgramChoice.Inline(ProgramSource source))) {
      throw Problem.request("source", "Give the program's text as 'source'.");
    }
    Device device = placement.choose(caller.tenant(), asked, Map.of());
    if (!stores) {
      return ResponseEntity.ok()
          .contentType(MediaType.APPLICATION_JSON)
          .body(programs.build(caller, source, device));
    }
    Programs.Stored stored = programs.store(caller, source, device);
    boolean isNew =
        stored.isNew()
            && peerPrograms.describe(caller.tenant(), stored.description().id()).isEmpty();
    return ResponseEntity.status(isNew ? HttpStatus.CREATED : HttpStatus.OK)
        .header(HttpHeaders.LOCATION, "/v1/programs/" + stored.description().id())
        .contentType(MediaType.APPLICATION_JSON)
        .body(stored.description());
  }

  private ProgramParser read(Body body, HttpServletRequest request) throws InterruptedException {
    boolean isBare =
        body.kind() == Body.Kind.UNSTATED && !ContentSniffer.isJsonObject(body.bytes());
    ProgramParser fields =
        requests
            .read(isBare ? body.asPart("source") : body, () -> ExecutionParser.ofProgram(limits))
            .program();
    if (isBare
        && String.valueOf(request.getContentType())
            .startsWith(MediaType.APPLICATION_FORM_URLENCODED_VALUE)
        && fields.choice() instanceof ProgramChoice.Inline(ProgramSource text)
        && ContentSniffer.isMangled(text.source())) {
      throw Problem.request(
          "source",
          "The source is URL-encoded, or is one line with a // comment or a directive, as when curl"
              + " -d removes a file's line ends. Send it with -F source=@FILE, or as text/plain.");
    }
    return fields;
  }

  @GetMapping
  Listing list(Caller caller, HttpServletRequest request) throws InterruptedException {
    return new Listing(
        router.list(caller.tenant(), "programs", programs.list(caller.tenant()), "id", request));
  }

  @GetMapping("/{id}")
  Description describe(Caller caller, @PathVariable String id, HttpServletRequest request)
      throws InterruptedException {
    try {
      return programs.describe(caller.tenant(), id);
    } catch (Problem notHere) {
      if (!router.mayAsk(request)) {
        throw notHere;
      }
      return peerPrograms.describe(caller.tenant(), id).orElseThrow(() -> notHere);
    }
  }

  @DeleteMapping("/{id}")
  @ResponseStatus(HttpStatus.NO_CONTENT)
  void delete(Caller caller, @PathVariable String id, HttpServletRequest request)
      throws InterruptedException {
    boolean wasElsewhere = router.mayAsk(request) && peerPrograms.delete(caller.tenant(), id);
    try {
      programs.delete(caller.tenant(), id);
    } catch (Problem problem) {
      if (!wasElsewhere || problem.code() != Code.PROGRAM_NOT_FOUND) {
        throw problem;
      }
    }
  }
}
