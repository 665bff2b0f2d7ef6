package io.clserve.server.web;

import static java.util.Objects.requireNonNullElse;

import io.clserve.server.executions.Result;
import io.clserve.server.executions.Task;
import io.clserve.server.formats.Uploads;
import io.clserve.server.functions.Calls;
import io.clserve.server.functions.Catalog;
import io.clserve.server.functions.FunctionDescription;
import io.clserve.server.functions.FunctionVersion;
import io.clserve.server.functions.InferenceParser;
import io.clserve.server.functions.InferenceRequest;
import io.clserve.server.http.BodyReader;
import io.clserve.server.http.Format;
import io.clserve.server.pool.Caller;
import io.clserve.server.requests.Body;
import io.clserve.server.requests.RequestParser;
import io.clserve.server.settings.Limits;
import io.clserve.shared.model.DType;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.health.actuate.endpoint.HealthDescriptor;
import org.springframework.boot.health.actuate.endpoint.HealthEndpoint;
import org.springframework.boot.health.contributor.Status;
import org.springframework.boot.info.BuildProperties;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestMethod;
import org.springframework.web.bind.annotation.RestController;

/** The Open Inference Protocol (KServe V2), in which every function is a model. */
@RestController
record InferenceController(
    Catalog catalog,
    Calls calls,
    TaskRoute route,
    BodyReader bodies,
    RequestParser requests,
    Uploads uploads,
    HealthEndpoint health,
    BuildProperties build,
    Limits limits) {
  private static final String MODEL = "/v2/models/{name}";
  private static final String VERSION = MODEL + "/versions/{version}";
  static final String INFER = MODEL + "/infer";
  static final String INFER_VERSION = VERSION + "/infer";
  private static final List<Body.Kind> KINDS =
      List.of(Body.Kind.JSON, Body.Kind.BYTES, Body.Kind.UNSTATED);

  record ServerMetadata(String name, String version, List<String> extensions) {}

  record ModelMetadata(
      String name,
      List<String> versions,
      String platform,
      List<TensorMetadata> inputs,
      List<TensorMetadata> outputs) {}

  record TensorMetadata(String name, String datatype, List<Long> shape) {}

  record ModelReadiness(String name, boolean ready) {}

  record IndexEntry(String name, String version, String state) {}

  @GetMapping({"/v2", "/v2/"})
  ServerMetadata server() {
    return new ServerMetadata(
        "clserve", String.valueOf(build.getVersion()), List.of("binary_tensor_data"));
  }

  @GetMapping("/v2/health/live")
  Map<String, Boolean> live() {
    return Map.of("live", true);
  }

  /** The specification calls this field 'live', and KServe's client reads 'ready'. */
  @GetMapping("/v2/health/ready")
  ResponseEntity<Map<String, Boolean>> ready() {
    boolean ready = isReady();
    return withReadiness(ready, Map.of("live", ready, "ready", ready));
  }

  private boolean isReady() {
    HealthDescriptor readiness = health.healthForPath("readiness");
    return readiness != null && Status.UP.equals(readiness.getStatus());
  }

  private static <T> ResponseEntity<T> withReadiness(boolean ready, T body) {
    return ResponseEntity.status(ready ? HttpStatus.OK : HttpStatus.SERVICE_UNAVAILABLE).body(body);
  }

  @GetMapping({MODEL + "/ready", VERSION + "/ready"})
  ResponseEntity<ModelReadiness> modelReady(
      Caller caller, @PathVariable String name, @PathVariable @Nullable String version)
      throws InterruptedException {
    FunctionVersion function = catalog.find(caller.tenant(), name, version);
    boolean ready = isReady();
    return withReadiness(ready, new ModelReadiness(function.id().nameFor(caller.tenant()), ready));
  }

  @GetMapping({MODEL, VERSION})
  ModelMetadata model(
      Caller caller, @PathVariable String name, @PathVariable @Nullable String version)
      throws InterruptedException {
    FunctionDescription function =
        catalog.describe(caller.tenant(), catalog.find(caller.tenant(), name, version));
    return new ModelMetadata(
        function.name(),
        function.versions().stream().map(String::valueOf).toList(),
        "clserve_opencl",
        tensors(function.inputs()),
        tensors(function.outputs()));
  }

  /** Structs go as their bytes. The protocol cannot say "any rank", so that shows as one axis. */
  private static List<TensorMetadata> tensors(Map<String, FunctionDescription.Tensor> described) {
    return described.entrySet().stream()
        .map(
            tensor ->
                new TensorMetadata(
                    tensor.getKey(),
                    InferenceRequest.datatype(
                        requireNonNullElse(tensor.getValue().dtype(), DType.UINT8)),
                    requireNonNullElse(tensor.getValue().shape(), List.<Object>of("any")).stream()
                        .map(axis -> axis instanceof Long size ? size : -1L)
                        .toList()))
        .toList();
  }

  @RequestMapping(
      path = "/v2/repository/index",
      method = {RequestMethod.POST, RequestMethod.GET})
  List<IndexEntry> index(Caller caller) throws InterruptedException {
    return catalog.list(caller.tenant()).stream()
        .map(function -> catalog.describe(caller.tenant(), function))
        .flatMap(
            function ->
                function.versions().stream()
                    .map(number -> new IndexEntry(function.name(), number.toString(), "READY")))
        .toList();
  }

  /** Mostly reached through {@link CallFilter}. */
  @PostMapping({INFER, INFER_VERSION})
  void infer(
      Caller caller,
      @PathVariable String name,
      @PathVariable @Nullable String version,
      HttpServletRequest request,
      HttpServletResponse response)
      throws InterruptedException, IOException {
    long startNanos = System.nanoTime();
    FunctionVersion function = catalog.find(caller.tenant(), name, version);
    InferenceRequest inference;
    Result result;
    try (Body body = bodies.receive(request, caller.tenant(), KINDS)) {
      inference =
          requests.metered(
              body,
              () ->
                  new InferenceParser(function)
                      .parse(
                          body.bytes(), request.getHeader(InferenceRequest.JSON_LENGTH), uploads));
      Task task = calls.accept(caller, function, inference.call(), body.segment(), startNanos);
      result = (Result) route.run(caller, task, Format.JSON, request);
    }
    try (result) {
      new InferenceWriter(inference, result).send(request, response, limits);
    }
  }
}
