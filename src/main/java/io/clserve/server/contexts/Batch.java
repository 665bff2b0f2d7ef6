package io.clserve.server.contexts;

import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;

import io.clserve.server.formats.JsonInput;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import io.clserve.shared.protocol.BatchCommand;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;

/** A request's commands, well formed and within the limits. Its data stays in the body. */
final class Batch {
  static final int MAX_COMMANDS = 1 << 14;
  static final int MAX_COMMAND_BYTES = 1 << 20;

  private static final List<String> FIELDS = List.of("sequence", "commands");

  final List<BatchCommand> commands = new ArrayList<>();
  final List<Integer> profiled = new ArrayList<>();
  final MemoryDemand demand = new MemoryDemand();
  long sequence;
  long writtenBytes;
  long readBytes;

  private final long maxDataBytes;

  private Batch(long maxDataBytes) {
    this.maxDataBytes = maxDataBytes;
  }

  /**
   * Reads a body: the length of the JSON, the JSON, and the data of the writes.
   *
   * @param maxDataBytes for the writes, and again for the reads
   */
  static Batch parse(MemorySegment body, long maxDataBytes) {
    long rest = body.byteSize() - Long.BYTES;
    long jsonBytes = rest < 0 ? -1 : body.get(JAVA_LONG_UNALIGNED, 0);
    if (jsonBytes < 0 || jsonBytes > rest) {
      throw Problem.request(
          "body", "A batch begins with the length of its JSON, as 8 bytes, little-endian.");
    }
    requireAtMost(jsonBytes, MAX_COMMAND_BYTES, "bytes of JSON");
    var batch = new Batch(maxDataBytes);
    JsonInput.read(body.asSlice(Long.BYTES, jsonBytes), "body", batch::read);
    if (batch.writtenBytes != rest - jsonBytes) {
      throw Problem.request(
          "body",
          "The commands write %d bytes, but %d follow the JSON."
              .formatted(batch.writtenBytes, rest - jsonBytes));
    }
    return batch;
  }

  private Batch read(JsonInput in) {
    in.fields(
        "body",
        FIELDS,
        name -> {
          if (name.equals("sequence")) {
            sequence = in.whole(name, 1);
          } else {
            var _ = in.list(() -> add(in));
          }
        });
    if (sequence == 0) {
      throw Fields.wrong("sequence", "is missing");
    }
    return this;
  }

  private BatchCommand add(JsonInput in) {
    int index = commands.size();
    requireAtMost(index + 1, MAX_COMMANDS, "commands");
    BatchCommand command;
    try {
      var fields = new Fields(in, "commands");
      if (fields.flag("profile")) {
        profiled.add(index);
      }
      command = new CommandParser(fields).command();
    } catch (Problem problem) {
      throw new Problem(problem.code(), "Command %d: %s".formatted(index, problem.detail()))
          .with("field", "commands");
    }
    if (command instanceof BatchCommand.Transfer transfer) {
      count(transfer);
    }
    demand.follow(command);
    commands.add(command);
    return command;
  }

  private void count(BatchCommand.Transfer transfer) {
    long before = transfer.writes() ? writtenBytes : readBytes;
    // The sum could overflow.
    requireAtMost(
        before + Math.min(transfer.bytes(), maxDataBytes + 1),
        maxDataBytes,
        "bytes of data each way");
    writtenBytes += transfer.writes() ? transfer.bytes() : 0;
    readBytes += transfer.writes() ? 0 : transfer.bytes();
  }

  private static void requireAtMost(long count, long limit, String unit) {
    if (count > limit) {
      throw new Problem(Code.TOO_LARGE, "A batch can have %d %s. Split it.".formatted(limit, unit));
    }
  }
}
