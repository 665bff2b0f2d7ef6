package io.clserve.server.sweeps;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.clserve.server.executions.ResultSink;
import io.clserve.server.executions.TaskResult;
import io.clserve.server.formats.JsonOutput;
import io.clserve.server.memory.Segment;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import org.jspecify.annotations.Nullable;

/** A sweep's answer as JSON. It lies in shared memory, so that kept ones count against a budget. */
public record Report(Segment segment, MemorySegment json) implements TaskResult {
  static Report of(Object answer, ResultSink sink) throws InterruptedException {
    var measure = new Writer(null);
    JsonOutput.MAPPER.writeValue(measure, answer);
    Segment room = sink.resultSegment(measure.bytes + 1);
    var out = new Writer(room.memory());
    JsonOutput.MAPPER.writeValue(out, answer);
    out.write('\n');
    return new Report(room, room.memory().asSlice(0, out.bytes));
  }

  /** Without a target, it only counts. */
  private static final class Writer extends OutputStream {
    private final @Nullable MemorySegment target;
    private long bytes;

    Writer(@Nullable MemorySegment target) {
      this.target = target;
    }

    @Override
    public void write(int value) {
      write(new byte[] {(byte) value}, 0, 1);
    }

    @Override
    public void write(byte[] piece, int offset, int length) {
      if (target != null) {
        MemorySegment.copy(piece, offset, target, JAVA_BYTE, bytes, length);
      }
      bytes += length;
    }
  }
}
