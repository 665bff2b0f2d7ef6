package io.clserve.server.functions;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.clserve.server.buffers.Buffers;
import io.clserve.server.buffers.ResidentBuffer;
import io.clserve.server.devices.Device;
import io.clserve.server.executions.BuiltPlan;
import io.clserve.server.executions.Executions;
import io.clserve.server.executions.Result;
import io.clserve.server.executions.ResultSink;
import io.clserve.server.executions.Task;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.server.formats.Content;
import io.clserve.server.memory.Segment;
import io.clserve.server.plans.BoundBuffer;
import io.clserve.server.plans.ExecutionRequest;
import io.clserve.server.plans.Plan;
import io.clserve.server.plans.RequestNames;
import io.clserve.server.plans.Signature;
import io.clserve.server.pool.Caller;
import io.clserve.shared.expressions.Value;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Shape;
import io.clserve.shared.model.Tenant;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/**
 * Accepts calls. A call is checked against its contract, and planned, once for each version and
 * form of its inputs. Later calls of that form only bring their data.
 */
@Component
public final class Calls {
  private static final int BYTES_OF_A_PLAN = 4096;

  /** All that a plan depends on, but for its device. */
  private record Form(
      FunctionVersion function,
      Tenant tenant,
      List<Object> inputs,
      Map<String, Value> params,
      @Nullable List<String> outputs,
      List<String> keep) {}

  /** A form that meets the contract, with its dimensions and params, and its plans so far. */
  private record Checked(Map<String, Value> names, Map<Device, BuiltPlan> plans) {}

  private final Executions executions;
  private final Buffers buffers;
  private final Constants constants;
  private final ApplicationEventPublisher events;
  private final Cache<Form, Checked> checked =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .maximumWeight(Runtime.getRuntime().maxMemory() / 16)
          .<Form, Checked>weigher(
              (form, _) ->
                  Math.clamp(
                      BYTES_OF_A_PLAN + 4 * form.function.definition().textBytes(),
                      0,
                      Integer.MAX_VALUE))
          .build();

  Calls(
      Executions executions,
      Buffers buffers,
      Constants constants,
      ApplicationEventPublisher events) {
    this.executions = executions;
    this.buffers = buffers;
    this.constants = constants;
    this.events = events;
  }

  /**
   * Checks a call against the contract. This does not wait.
   *
   * @param body holds the call's data, and is kept until the task is closed
   * @param startNanos when the call arrived
   */
  public Task accept(
      Caller caller, FunctionVersion function, FunctionCall call, Segment body, long startNanos) {
    try {
      return new AcceptedCall(caller, function, call, body, startNanos);
    } catch (Problem problem) {
      ended(function, problem.code(), startNanos);
      throw problem;
    }
  }

  private void ended(FunctionVersion function, @Nullable Code failure, long startNanos) {
    events.publishEvent(
        new CallEnded(function, failure, Duration.ofNanos(System.nanoTime() - startNanos)));
  }

  private Checked check(Form form, Map<String, ArgumentValue> inputs, FunctionCall call) {
    FunctionSignature signature = form.function.signature();
    Definition definition = form.function.definition();
    signature.requireOutputs("outputs", requireNonNullElse(form.outputs, List.of()));
    signature.requireOutputs("keep", form.keep);
    var residents = new HashMap<String, ResidentBuffer>();
    var shapes = new HashMap<String, Shape>();
    signature
        .inputs()
        .forEach(
            (name, input) ->
                shapes.put(
                    name,
                    input.shape(
                        requireNonNull(inputs.get(name)),
                        id -> residents.computeIfAbsent(id, _ -> buffers.find(form.tenant, id)))));
    var names = new LinkedHashMap<>(definition.contract().dimensionValues(shapes));
    names.putAll(form.params);
    definition
        .contract()
        .checkRules(
            RequestNames.of(
                definition.request(inputs, names, call), signature.programs(), residents));
    return new Checked(names, new ConcurrentHashMap<>());
  }

  /** A plan keeps its version's data in memory. */
  @Scheduled(fixedDelay = 5000)
  void forgetRetired() {
    checked.asMap().keySet().removeIf(form -> form.function.isRetired());
  }

  private final class AcceptedCall implements Task {
    private final Caller caller;
    private final FunctionVersion function;
    private final Map<String, ArgumentValue> args;
    private final long startNanos;
    private final Checked form;

    private final Task execution;
    private final List<Constants.Use> used = new ArrayList<>(0);

    AcceptedCall(
        Caller caller, FunctionVersion function, FunctionCall call, Segment body, long startNanos) {
      this.caller = caller;
      this.function = function;
      this.args = call.args();
      this.startNanos = startNanos;
      FunctionContract contract = function.definition().contract();
      contract.requireNames(args.keySet());
      var inputs = new LinkedHashMap<String, ArgumentValue>();
      var forms = new ArrayList<Object>();
      function
          .signature()
          .inputs()
          .forEach(
              (name, input) -> {
                ArgumentValue outline = input.outline(requireNonNull(args.get(name)));
                inputs.put(name, outline);
                forms.add(
                    input.entry().kind() == Signature.Kind.VALUE ? input.bytes(outline) : outline);
              });
      form =
          checked.get(
              new Form(
                  function,
                  caller.tenant(),
                  forms,
                  contract.paramValues(args),
                  call.outputs(),
                  call.keep()),
              key -> check(key, inputs, call));
      ExecutionRequest request = function.definition().request(inputs, form.names, call);
      execution = executions.accept(caller, request, body, startNanos, this::plan);
    }

    private BuiltPlan plan(Device device, BuiltPlan.Maker maker) throws InterruptedException {
      BuiltPlan built = form.plans.get(device);
      if (built == null) {
        built = maker.make(null);
        if (built.planner().structBytes() <= BYTES_OF_A_PLAN) {
          form.plans.put(device, built.reused());
        }
      }
      Plan template = built.plan();
      var warnings = new LinkedHashSet<>(template.warnings());
      for (String param : function.signature().unusedParams()) {
        if (args.containsKey(param)) {
          warnings.add(
              "The param '%s' has no effect, since no expression of the function names it."
                  .formatted(param));
        }
      }
      var filled = new ArrayList<BoundBuffer>();
      for (BoundBuffer bound : template.buffers()) {
        filled.add(fill(bound, template, device, warnings));
      }
      return built.with(template.with(filled, warnings));
    }

    /** A copy for this call, with its input or with the version's data on the device. */
    private BoundBuffer fill(BoundBuffer bound, Plan template, Device device, Set<String> warnings)
        throws InterruptedException {
      if (function.signature().inputs().containsKey(bound.name)) {
        Content data = requireNonNull(args.get(bound.name)).content();
        return data == null ? bound.copy() : bound.withData(data);
      }
      Constants.Use use = constants.use(function, caller.tenant(), device, bound, warnings::add);
      if (use == null) {
        return bound.copy();
      }
      used.add(use);
      return bound.written || bound.swapGroup.size() > 1 || template.kept().containsValue(bound)
          ? bound.startingFrom(use.buffer())
          : bound.readingFrom(use.buffer());
    }

    @Override
    public long total() {
      return execution.total();
    }

    @Override
    public Result run(ResultSink sink) throws InterruptedException {
      try {
        var result = (Result) execution.run(sink);
        ended(function, null, startNanos);
        var called =
            new Result.FunctionName(function.id().nameFor(caller.tenant()), function.number());
        // With the program's id, another tenant could copy the source.
        return result.of(called, function.id().owner().equals(caller.tenant()));
      } catch (RuntimeException e) {
        ended(
            function,
            e instanceof Problem problem ? problem.code() : Code.INTERNAL_ERROR,
            startNanos);
        throw e;
      }
    }

    @Override
    public void stop() {
      execution.stop();
    }

    @Override
    public void cancelIfSafe(Runnable cancel) {
      execution.cancelIfSafe(cancel);
    }

    @Override
    public void close() {
      execution.close();
      used.forEach(Constants.Use::close);
    }
  }
}
