package io.clserve.worker;

import io.clserve.model.KernelInfo;
import io.clserve.opencl.ClException;
import io.clserve.opencl.CommandQueue;
import io.clserve.opencl.Context;
import io.clserve.opencl.Device;
import io.clserve.opencl.Kernel;
import io.clserve.opencl.Program;
import io.clserve.protocol.Bytes;
import io.clserve.protocol.Command;
import io.clserve.protocol.Reply;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import org.apache.commons.io.file.PathUtils;

/** Compiles one program, and finds the real type of each parameter. */
final class Compilation {
  private static final int MAX_LOG_CHARS = 256 << 10;
  private static final int ROOM_BYTES = 1 << 20;

  /** NVIDIA's and Oclgrind's logs take no notice of {@code #line}. */
  private static final Pattern RAW_PLACE =
      Pattern.compile("(?:<kernel>|(?<!\\S)input\\.cl):(\\d{1,9})");

  private final Context context;
  private final CommandQueue queue;
  private final Device device;
  // Relative, because PoCL cannot take a path with spaces. Unique, because drivers cache by
  // options.
  private final Path headers =
      Path.of("headers-" + Long.toHexString(ThreadLocalRandom.current().nextLong()));

  private long preludeLines;

  Compilation(Context context, CommandQueue queue) {
    this.context = context;
    this.queue = queue;
    this.device = context.devices().getFirst();
  }

  Reply compile(Command.Compile command) throws IOException {
    Files.createDirectory(headers);
    try {
      for (var header : command.headers().entrySet()) {
        Path file = headers.resolve(header.getKey());
        Files.createDirectories(file.getParent());
        Files.writeString(file, header.getValue());
      }
      var options = new StringBuilder(command.flags()).append(" -cl-kernel-arg-info");
      if (!command.headers().isEmpty()) {
        options.append(" -I").append(headers);
        command.folders().forEach(folder -> options.append(" -I").append(headers.resolve(folder)));
      }
      String prelude = "#line 1 \"options\"\n" + command.defines() + "#line 1 \"source\"\n";
      preludeLines = prelude.lines().count();
      return build(prelude + command.source() + "\n", options.toString().strip());
    } finally {
      PathUtils.deleteDirectory(headers);
    }
  }

  private Reply build(String source, String options) throws IOException {
    try (Program program = Program.fromSource(context, source)) {
      try {
        program.build(options);
      } catch (ClException e) {
        requireRoomOnDisk();
        String log = log(program);
        throw new Refusal(
            Reply.Fault.BUILD,
            e.isBadOptions()
                ? "The driver does not know one of the options. " + log
                : log.isEmpty() ? e.getMessage() : log,
            -1);
      }
      var kernels = new ArrayList<KernelInfo>();
      for (String name : program.kernelNames()) {
        try (Kernel kernel = program.kernel(name)) {
          kernels.add(kernel.info(device));
        }
      }
      String log = log(program);
      List<KernelInfo> resolved = new TypeProbe(context, queue, source, options).resolve(kernels);
      var binary = new Bytes(kernels.isEmpty() ? new byte[0] : program.binary());
      requireRoomOnDisk();
      return new Reply.Compiled(binary, log, resolved);
    }
  }

  /**
   * Drivers report a full disk as a failed build. That must not be blamed on the source, nor
   * cached.
   */
  private void requireRoomOnDisk() throws IOException {
    Path file = Files.createTempFile(headers, null, null);
    Files.write(file, new byte[ROOM_BYTES]);
    Files.delete(file);
  }

  /** The build log, with files under the names that the user gave them. */
  private String log(Program program) {
    String log = program.log(device);
    if (log.length() > MAX_LOG_CHARS) {
      log = log.substring(0, MAX_LOG_CHARS) + "\n(log cut)";
    }
    log =
        RAW_PLACE
            .matcher(log)
            .replaceAll(
                place -> {
                  long line = Long.parseLong(place.group(1));
                  return line > preludeLines
                      ? "source:" + (line - preludeLines)
                      : "options:" + (line - 1);
                });
    String scratch = Pattern.quote(Path.of("").toAbsolutePath().toString());
    return log.replaceAll("(?:" + scratch + "/|\\./)?" + headers + "/?(?:\\./)*", "")
        .replaceAll(scratch + "[^\\s:'\"]*|<kernel>", "source");
  }
}
