package io.clserve.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * A client of one server. Threads can share it. Calls block until the server has answered, end on
 * an interrupt, and fail with a {@link ClserveException}.
 *
 * <pre>{@code
 * Result result = Clserve.connect().run(Execution.of(source).global(v.length).arg("v", v));
 * float[] twice = result.output("v").floats();
 * }</pre>
 */
public final class Clserve {
  private static final String EXECUTIONS = "/v1/executions";
  private static final ExecutorService THREADS =
      Executors.newCachedThreadPool(
          task -> {
            var thread = new Thread(task, "clserve-call");
            thread.setDaemon(true);
            return thread;
          });

  private final Transport transport;
  private final ProgramIds programIds = new ProgramIds();

  Clserve(Transport transport) {
    this.transport = transport;
  }

  /** Returns a client of {@code CLSERVE_URL}, with {@code CLSERVE_KEY}. */
  public static Clserve connect() {
    return configure().connect();
  }

  /** Returns the settings of a client, to change before it connects. */
  public static Connection configure() {
    return new Connection(System.getenv());
  }

  /** Runs a kernel or a pipeline. */
  public Result run(Execution execution) {
    try {
      return result(programIds.send(execution, sent -> post(EXECUTIONS, sent)));
    } catch (ClserveException e) {
      throw e.quoting(execution);
    }
  }

  /** Runs on the simulator, which reports {@link Result#findings}. */
  public Result check(Execution execution) {
    return run(execution.set("check", true));
  }

  /** Calls a function. */
  public Result call(Call call) {
    return result(post(call.function, call));
  }

  /** Runs a sweep as a job, which an interrupt cancels. */
  public SweepReport sweep(Sweep sweep) {
    try (Job<SweepReport> job = submit(sweep)) {
      return job.result();
    }
  }

  /** Does {@link #run} in the background. */
  public CompletableFuture<Result> runAsync(Execution execution) {
    return async(() -> run(execution));
  }

  /** Does {@link #call} in the background. */
  public CompletableFuture<Result> callAsync(Call call) {
    return async(() -> call(call));
  }

  /**
   * Makes any call on a thread of its own, as in {@code async(job::result)}. Ending the future
   * early, as {@code cancel} and {@code orTimeout} do, interrupts it.
   */
  public <T> CompletableFuture<T> async(Supplier<T> call) {
    var outcome = new CompletableFuture<T>();
    var returned = new AtomicBoolean();
    Future<?> task =
        THREADS.submit(
            () -> {
              try {
                T value = call.get();
                returned.set(true);
                outcome.complete(value);
              } catch (Throwable e) {
                returned.set(true);
                outcome.completeExceptionally(e);
              }
            });
    var unused =
        outcome.whenComplete(
            (value, failure) -> {
              if (!returned.get()) {
                task.cancel(true);
              }
            });
    return outcome;
  }

  /** Starts an execution as a job. */
  public Job<Result> submit(Execution execution) {
    return submit(execution, newKey());
  }

  /** The same, but while that job is kept, the same request with the same key gives it again. */
  public Job<Result> submit(Execution execution, String idempotencyKey) {
    return submit(EXECUTIONS, execution, idempotencyKey, this::result);
  }

  /** Starts a function's call as a job. */
  public Job<Result> submit(Call call) {
    return submit(call, newKey());
  }

  /** The same, with a key as in {@link #submit(Execution, String)}. */
  public Job<Result> submit(Call call, String idempotencyKey) {
    return submit(call.function, call, idempotencyKey, this::result);
  }

  /** Starts a sweep as a job. */
  public Job<SweepReport> submit(Sweep sweep) {
    return submit(sweep, newKey());
  }

  /** The same, with a key as in {@link #submit(Execution, String)}. */
  public Job<SweepReport> submit(Sweep sweep, String idempotencyKey) {
    return submit("/v1/sweeps", sweep, idempotencyKey, Clserve::report);
  }

  private static String newKey() {
    return UUID.randomUUID().toString();
  }

  /** Each submission has a key, so one whose answer is lost can be sent again. */
  private <T> Job<T> submit(
      String path, Request<?> request, String key, Function<Answer, T> reader) {
    Supplier<Answer> send =
        () -> {
          TensorBody body = bodyOf(request);
          return transport.send(
              transport
                  .request("POST", path, body, "application/json")
                  .header("Prefer", "respond-async")
                  .header("Idempotency-Key", key),
              body,
              null);
        };
    Answer accepted;
    try {
      accepted = send.get();
    } catch (ClserveException first) {
      if (!first.code().equals("outcome-unknown")) {
        throw first;
      }
      try {
        accepted = transport.throughOutage(send);
      } catch (ClserveException last) {
        // That the server is now unreachable does not mean that nothing ran.
        throw Transport.isOutage(last) ? first : last;
      }
    }
    return new Job<>(transport, accepted.json().path("id").asString(), request, reader);
  }

  /** Returns the job of an execution or a call, by its id. */
  public Job<Result> job(String id) {
    return new Job<>(transport, id, null, this::result);
  }

  /** Returns the job of a sweep, by its id. */
  public Job<SweepReport> sweepJob(String id) {
    return new Job<>(transport, id, null, Clserve::report);
  }

  /** Lists your jobs. */
  public List<JobStatus> jobs() {
    return list("jobs", JobStatus.class);
  }

  /** Puts values, as {@link Tensor#of} takes them, on the default device. */
  public ResidentBuffer upload(Object values) {
    return upload(values, "");
  }

  /**
   * Puts values on a device.
   *
   * @param device its id or type, or the id of a buffer that is there
   */
  public ResidentBuffer upload(Object values, String device) {
    TensorBody body = TensorBody.ofSafetensors(null, Map.of("values", Tensor.of(values)));
    String query = device.isEmpty() ? "" : "?device=" + URLEncoder.encode(device, UTF_8);
    return buffer(transport.send("POST", "/v1/buffers" + query, body).json().path("id").asString());
  }

  /** Returns a resident buffer by its id. */
  public ResidentBuffer buffer(String id) {
    return new ResidentBuffer(transport, id);
  }

  /** Lists your resident buffers. */
  public List<BufferInfo> buffers() {
    return list("buffers", BufferInfo.class);
  }

  /** Builds and describes an execution's source, with its options and headers. */
  public Program build(Execution source) {
    return program(source, false);
  }

  /** The same, and the server keeps it across restarts. */
  public Program store(Execution source) {
    return program(source, true);
  }

  private Program program(Execution source, boolean store) {
    var fields = new HashMap<>(source.fields);
    fields.keySet().retainAll(List.of("source", "options", "headers", "device"));
    try {
      return Json.as(
          transport.send("POST", "/v1/programs?store=" + store, TensorBody.ofJson(fields)).json(),
          Program.class);
    } catch (ClserveException e) {
      throw e.quoting(source);
    }
  }

  /** Lists your stored programs. */
  public List<Program> programs() {
    return list("programs", Program.class);
  }

  /** Removes a stored program. */
  public void deleteProgram(String id) {
    transport.delete(path("programs", id));
  }

  /** Publishes a version of a function, and returns its number. */
  public int publish(String name, Definition definition) {
    try {
      return transport
          .send("PUT", path("functions", name), bodyOf(definition))
          .json()
          .path("version")
          .asInt();
    } catch (ClserveException e) {
      throw e.quoting(definition);
    }
  }

  /** Describes a function's newest version. */
  public FunctionInfo function(String name) {
    return Json.as(transport.get(path("functions", name)), FunctionInfo.class);
  }

  /** Lists the functions that you can call. */
  public List<FunctionInfo> functions() {
    return list("functions", FunctionInfo.class);
  }

  /** Removes a function, with all of its versions. */
  public void deleteFunction(String name) {
    transport.delete(path("functions", name));
  }

  /** Removes one version of a function. */
  public void deleteFunction(String name, int version) {
    transport.delete(Call.of(name, version).function);
  }

  /** Lists the server's devices. */
  public List<Device> devices() {
    return list("devices", Device.class);
  }

  /** Describes a device, with all of its properties in {@link Device#more}. */
  public Device device(String id) {
    return Json.as(transport.get(path("devices", id)), Device.class);
  }

  private <T> List<T> list(String kind, Class<T> type) {
    return Json.list(transport.get("/v1/" + kind).path(kind), type);
  }

  private Answer post(String path, Request<?> request) {
    TensorBody body = bodyOf(request);
    return transport.send(transport.request("POST", path, body, Transport.SAFETENSORS), body, null);
  }

  private static TensorBody bodyOf(Request<?> request) {
    var tensors = new LinkedHashMap<String, Tensor>();
    return TensorBody.ofSafetensors(request.split(tensors), tensors);
  }

  private Result result(Answer answer) {
    return Result.of(answer, transport);
  }

  private static SweepReport report(Answer answer) {
    return Json.as(answer.json(), SweepReport.class);
  }

  static String path(String kind, String id) {
    return "/v1/" + kind + "/" + URLEncoder.encode(id, UTF_8);
  }
}
