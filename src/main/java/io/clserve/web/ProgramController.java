package io.clserve.web;

import io.clserve.buffers.Placement;
import io.clserve.cluster.PeerPrograms;
import io.clserve.devices.Device;
import io.clserve.devices.Selector;
import io.clserve.executions.ProgramChoice;
import io.clserve.executions.ProgramFields;
import io.clserve.formats.JsonInput;
import io.clserve.model.Code;
import io.clserve.model.Problem;
import io.clserve.pool.Caller;
import io.clserve.programs.Description;
import io.clserve.programs.ProgramSource;
import io.clserve.programs.Programs;
import io.clserve.settings.Limits;
import io.clserve.settings.Settings;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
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
final class ProgramController {
  private static final List<Body.Kind> KINDS =
      List.of(Body.Kind.JSON, Body.Kind.FORM, Body.Kind.UNSTATED);

  private static final Pattern MANGLED = Pattern.compile("source=.*|(?=.*(?://|#)).*+");

  private final Bodies bodies;
  private final RequestForms forms;
  private final Programs programs;
  private final Placement placement;
  private final Replicas replicas;
  private final PeerPrograms peerPrograms;
  private final Limits limits;

  ProgramController(
      Bodies bodies,
      RequestForms forms,
      Programs programs,
      Placement placement,
      Replicas replicas,
      PeerPrograms peerPrograms,
      Settings settings) {
    this.bodies = bodies;
    this.forms = forms;
    this.programs = programs;
    this.placement = placement;
    this.replicas = replicas;
    this.peerPrograms = peerPrograms;
    this.limits = settings.limits();
  }

  @PostMapping
  @Nullable ResponseEntity<Description> store(
      Caller caller, HttpServletRequest request, HttpServletResponse response)
      throws InterruptedException, IOException {
    QueryString query = QueryString.of(request, "device", "store");
    boolean stores = query.flag("store", true);
    Selector asked = query.without("store").selector(limits);
    try (Body body = bodies.receive(request, caller.tenant(), KINDS)) {
      ProgramFields fields = read(body, request);
      asked = fields.device().equals(Selector.ANY) ? asked : fields.device();
      if (replicas.forward(caller.tenant(), asked.id(), body, request, response)) {
        return null;
      }
      // The body stays open meanwhile, because the source's room on the heap goes with it.
      return build(caller, fields, asked, stores);
    }
  }

  private ResponseEntity<Description> build(
      Caller caller, ProgramFields fields, Selector asked, boolean stores)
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

  private ProgramFields read(Body body, HttpServletRequest request) {
    if (body.kind() != Body.Kind.UNSTATED || JsonInput.startsAsObject(body.bytes())) {
      return forms.read(body, ProgramFields.NAMES).program();
    }
    ProgramFields fields = forms.readSource(body);
    if (String.valueOf(request.getContentType())
            .startsWith(MediaType.APPLICATION_FORM_URLENCODED_VALUE)
        && fields.choice() instanceof ProgramChoice.Inline(ProgramSource text)
        && MANGLED.matcher(text.source()).matches()) {
      throw Problem.request(
          "source",
          "The source is URL-encoded, or is one line with a // comment or a directive, as when curl"
              + " -d removes a file's line ends. Send it with -F source=@FILE, or as text/plain.");
    }
    return fields;
  }

  @GetMapping
  Map<String, Object> list(Caller caller, HttpServletRequest request) throws InterruptedException {
    return replicas.list(
        caller.tenant(), "programs", programs.list(caller.tenant()), "id", request);
  }

  @GetMapping("/{id}")
  Description describe(Caller caller, @PathVariable String id, HttpServletRequest request)
      throws InterruptedException {
    try {
      return programs.describe(caller.tenant(), id);
    } catch (Problem notHere) {
      if (!replicas.mayAsk(request)) {
        throw notHere;
      }
      return peerPrograms.describe(caller.tenant(), id).orElseThrow(() -> notHere);
    }
  }

  @DeleteMapping("/{id}")
  @ResponseStatus(HttpStatus.NO_CONTENT)
  void delete(Caller caller, @PathVariable String id, HttpServletRequest request)
      throws InterruptedException {
    boolean wasElsewhere = replicas.mayAsk(request) && peerPrograms.delete(caller.tenant(), id);
    try {
      programs.delete(caller.tenant(), id);
    } catch (Problem problem) {
      if (!wasElsewhere || problem.code() != Code.PROGRAM_NOT_FOUND) {
        throw problem;
      }
    }
  }
}
