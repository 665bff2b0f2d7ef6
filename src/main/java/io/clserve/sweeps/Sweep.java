package io.clserve.sweeps;

import io.clserve.devices.Device;
import io.clserve.executions.Delivery;
import io.clserve.executions.ExecutionRequest;
import io.clserve.executions.Rehearsal;
import io.clserve.executions.Stage;
import io.clserve.executions.Work;
import io.clserve.model.Code;
import io.clserve.model.DeviceType;
import io.clserve.model.Problem;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An accepted sweep. Its variants run one after another, while later ones are being built. */
final class Sweep implements Work {
  private static final int MAX_WARNINGS = 100;

  /** These say nothing about a variant, so a ranking without it would mislead. */
  private static final Set<Code> ENDS_THE_SWEEP =
      Set.of(Code.OVERLOADED, Code.REPLICA_UNAVAILABLE, Code.OUTCOME_UNKNOWN);

  private record Answer(
      @Nullable Row best,
      @Nullable String reference,
      @Nullable Integer referenceIndex,
      List<Row> results,
      Set<String> warnings,
      long totalUs) {}

  private final SweepRequest request;
  private final Stage stage;
  private final Function<Variant, ExecutionRequest> executions;
  private final Function<Variant, Device> devices;
  private final Scratch memory;
  private final Duration maxTime;
  private final Reference reference;
  private final Set<String> warnings = new LinkedHashSet<>();
  private long startNanos;
  private boolean hasFitted;

  /** Where the reference came from, or null while there is none. */
  private @Nullable String source;

  private @Nullable Integer sourceIndex;

  Sweep(
      SweepRequest request,
      Stage stage,
      Function<Variant, ExecutionRequest> executions,
      Function<Variant, Device> devices,
      Scratch memory,
      Duration maxTime) {
    this.request = request;
    this.stage = stage;
    this.executions = executions;
    this.devices = devices;
    this.memory = memory;
    this.maxTime = maxTime;
    this.reference = new Reference(memory, request.tolerance());
  }

  @Override
  public long total() {
    return request.variants().size();
  }

  @Override
  public Report run(Delivery delivery) throws InterruptedException {
    stage.copyResidents(memory.budget());
    startNanos = System.nanoTime();
    delivery.progress(0, total());
    var rows = new ArrayList<Row>();
    try (reference;
        var builder = new Builder(request.variants().size(), this::build)) {
      if (!request.expect().isEmpty()) {
        source = "expect";
      } else if (!request.variants().getFirst().equals(Variant.NONE)) {
        runUnvaried();
      }
      for (int index = 0; index < total(); index++) {
        rows.add(attempt(index, builder));
        delivery.progress(index + 1L, total());
      }
    }
    rows.sort(Row.BEST_FIRST);
    Row first = rows.getFirst();
    return Report.of(
        new Answer(
            first.status().equals(Row.OK) ? first : null,
            source,
            sourceIndex,
            rows,
            warnings,
            (System.nanoTime() - startNanos) / 1000),
        delivery);
  }

  private void build(int index) throws InterruptedException {
    Variant variant = request.variants().get(index);
    requireTime();
    try {
      stage.build(executions.apply(variant), devices.apply(variant));
    } catch (Problem problem) {
      throw Row.brief(problem);
    }
  }

  private void runUnvaried() throws InterruptedException {
    try (Rehearsal rehearsal =
        stage.rehearse(executions.apply(Variant.NONE), devices.apply(Variant.NONE))) {
      selectOutputs(rehearsal);
      rehearsal.load(memory);
      var stopwatch = new Stopwatch(rehearsal, devices.apply(Variant.NONE).pool());
      stopwatch.warmUp();
      if (stopwatch.overrun() == null) {
        adopt(rehearsal, null);
      } else {
        warn("The unvaried execution is not the reference. " + overrun(stopwatch));
      }
    } catch (Problem problem) {
      if (ENDS_THE_SWEEP.contains(problem.code())) {
        throw problem;
      }
      warn(
          "The unvaried execution does not run, so it is not the reference. "
              + Row.brief(problem).detail());
    }
  }

  private void selectOutputs(Rehearsal rehearsal) {
    rehearsal.leaveOutPadding();
    if (!request.expect().isEmpty()) {
      rehearsal.selectOutputs("expect", request.expect().keySet());
    } else if (request.execution().outputs() == null) {
      rehearsal.selectWrittenResidents();
    }
  }

  private void adopt(Rehearsal rehearsal, @Nullable Integer variantIndex)
      throws InterruptedException {
    reference.copy(rehearsal.outputs());
    source = variantIndex == null ? "execution" : "variant";
    sourceIndex = variantIndex;
    if (reference.isEmpty()) {
      warn("The execution has no outputs, so nothing was verified.");
    }
  }

  private Row attempt(int index, Builder builder) throws InterruptedException {
    Variant variant = request.variants().get(index);
    String deviceId = null;
    boolean faultOfExpect = false;
    try {
      Device device = devices.apply(variant);
      deviceId = device.id();
      requireTime();
      builder.await(index);
      try (Rehearsal rehearsal = stage.rehearse(executions.apply(variant), device)) {
        // Unless the variant has arguments of its own, what does not fit it would fit none.
        faultOfExpect = !variant.changesArguments() && !hasFitted;
        selectOutputs(rehearsal);
        if (!request.expect().isEmpty()) {
          reference.expect(request.expect(), rehearsal.layouts(), stage);
        }
        faultOfExpect = false;
        hasFitted = true;
        rehearsal.load(memory);
        return measure(index, rehearsal, device, builder);
      }
    } catch (Problem problem) {
      if (faultOfExpect || ENDS_THE_SWEEP.contains(problem.code())) {
        throw problem;
      }
      return Row.failed(index, variant, deviceId, problem);
    }
  }

  /** Verifies the first run and the last, so that a variant which is right only at times shows. */
  private Row measure(int index, Rehearsal rehearsal, Device device, Builder builder)
      throws InterruptedException {
    Variant variant = request.variants().get(index);
    rehearsal.warnings().forEach(this::warn);
    var stopwatch = new Stopwatch(rehearsal, device.pool());
    if (rehearsal.usesLocalMemory()) {
      try (Rehearsal scrub = stage.rehearse(LocalScrub.on(device), device)) {
        scrub.load(memory);
        stopwatch.warmUpAfter(scrub);
      }
    } else {
      stopwatch.warmUp();
    }
    if (source == null && stopwatch.overrun() == null) {
      adopt(rehearsal, variant.equals(Variant.NONE) ? null : index);
    }
    Reference.Verdict verdict = reference.judge(rehearsal.outputs());
    // The compiler would take cores from a kernel on the CPU.
    boolean onCpu = device.info().type() == DeviceType.CPU;
    if (onCpu) {
      builder.pause();
    }
    try {
      for (int run = 1; run <= request.runs(); run++) {
        requireTime();
        stopwatch.time(run == request.runs());
      }
    } finally {
      if (onCpu) {
        builder.resume();
      }
    }
    verdict = verdict.and(reference.judge(rehearsal.outputs()));
    if (verdict.mismatch() != null) {
      rehearsal
          .untypedOutputs()
          .forEach(
              name ->
                  warn(
                      "Output %s has no scalar type, so its bytes were compared exactly. Give it a 'dtype' for a tolerance to apply."
                          .formatted(Problem.quote(name))));
    }
    if (stopwatch.overrun() != null) {
      verdict = new Reference.Verdict(null, overrun(stopwatch)).and(verdict);
    }
    if (stopwatch.isDisturbed()) {
      warn(
          "Other work was on %s during every run of variant %d, so its times may be too long."
              .formatted(device.id(), index));
    }
    return Row.ran(index, variant, device.id(), rehearsal.program(), stopwatch.times(), verdict);
  }

  private static String overrun(Stopwatch stopwatch) {
    return "It wrote past the end of '%s'.".formatted(stopwatch.overrun());
  }

  private void requireTime() {
    if (System.nanoTime() - startNanos > maxTime.toNanos()) {
      throw new Problem(
          Code.KERNEL_TIMEOUT,
          "The sweep had used its %d s (clserve.limits.max-timeout) before this variant was done. Split it, or lower 'runs'."
              .formatted(maxTime.toSeconds()));
    }
  }

  private void warn(String warning) {
    if (warnings.size() < MAX_WARNINGS) {
      warnings.add(warning);
    }
  }

  @Override
  public void close() {
    stage.close();
  }
}
