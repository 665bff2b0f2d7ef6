package io.clserve.server.jobs;

import io.clserve.server.executions.Result;
import io.clserve.server.executions.TaskResult;
import io.clserve.server.executions.Timing;
import io.clserve.server.formats.Encoding;
import io.clserve.server.formats.Layout;
import io.clserve.server.formats.Tensor;
import io.clserve.server.memory.Segment;
import io.clserve.server.memory.SegmentPool;
import io.clserve.server.programs.Builds;
import io.clserve.server.sweeps.Report;
import io.clserve.shared.model.Finding;
import io.clserve.shared.model.Tenant;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SegmentAllocator;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A result as frames: this description, and then each output's bytes as they came from the device,
 * or a sweep's report.
 *
 * @param frameBytes the lengths of those frames
 * @param execution null for a sweep
 */
record StoredResult(List<Long> frameBytes, @Nullable Execution execution) {
  private static final long ALIGNMENT = 16;

  /** A {@link Result} without its data. */
  record Execution(
      Map<String, Layout> outputs,
      Map<String, Result.Kept> kept,
      Encoding encoding,
      String device,
      @Nullable String program,
      Builds.Origin cache,
      String stdout,
      List<String> warnings,
      @Nullable List<Finding> findings,
      @Nullable Long rounds,
      boolean stopped,
      Timing timing,
      Result.@Nullable FunctionName function) {

    static Execution of(Result result) {
      var layouts = new LinkedHashMap<String, Layout>();
      result.outputs().forEach((name, tensor) -> layouts.put(name, tensor.layout()));
      return new Execution(
          layouts,
          result.kept(),
          result.encoding(),
          result.device(),
          result.program(),
          result.cache(),
          result.stdout(),
          result.warnings(),
          result.findings(),
          result.rounds(),
          result.stopped(),
          result.timing(),
          result.function());
    }

    Result with(Iterator<MemorySegment> data, Segment segment) {
      var tensors = new LinkedHashMap<String, Tensor>();
      outputs.forEach((name, layout) -> tensors.put(name, new Tensor(layout, data.next())));
      return new Result(
          tensors, kept, encoding, device, program, cache, stdout, warnings, findings, rounds,
          stopped, timing, segment, function);
    }
  }

  static List<MemorySegment> frames(TaskResult result) {
    List<MemorySegment> data =
        result instanceof Result ran
            ? ran.outputs().values().stream().map(Tensor::memory).toList()
            : List.of(((Report) result).json());
    var description =
        new StoredResult(
            data.stream().map(MemorySegment::byteSize).toList(),
            result instanceof Result ran ? Execution.of(ran) : null);
    return Stream.concat(Stream.of(Frames.json(description)), data.stream()).toList();
  }

  static TaskResult read(Frames.Reader in, SegmentPool memory, Tenant tenant)
      throws IOException, InterruptedException {
    StoredResult stored = in.json(StoredResult.class);
    long total = stored.frameBytes.stream().mapToLong(bytes -> bytes + ALIGNMENT).sum();
    try (Segment segment = memory.take(tenant, total)) {
      SegmentAllocator slices = SegmentAllocator.slicingAllocator(segment.memory());
      var data = new ArrayList<MemorySegment>();
      for (long bytes : stored.frameBytes) {
        data.add(slices.allocate(bytes, ALIGNMENT));
        in.into(data.getLast());
      }
      return stored.execution == null
          ? new Report(segment.retain(), data.getFirst())
          : stored.execution.with(data.iterator(), segment.retain());
    }
  }
}
