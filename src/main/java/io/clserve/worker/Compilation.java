package io.clserve.worker;

import io.clserve.shared.model.KernelInfo;
import io.clserve.shared.protocol.Bytes;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.Reply;
import io.clserve.worker.opencl.ClException;
import io.clserve.worker.opencl.CommandQueue;
import io.clserve.worker.opencl.Context;
import io.clserve.worker.opencl.Device;
import io.clserve.worker.opencl.Kernel;
import io.clserve.worker.opencl.Program;
import io.clserve.worker.source.ProgramText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.io.file.PathUtils;
import org.jspecify.annotations.Nullable;

/** Compiles one program, and finds the real type of each parameter. */
final class Compilation {
  private static final int MAX_LOG_CHARS = 256 << 10;
  private static final int ROOM_BYTES = 1 << 20;

  /** NVIDIA's and Oclgrind's logs take no notice of {@code #line}. */
  private static final Pattern RAW_PLACE =
      Pattern.compile("(?:<kernel>|(?<!\\S)input\\.cl):(\\d{1,9})");

  private static final Pattern FIRST_LINE = Pattern.compile("#line 1 \"([^\"\\n]+)\"\\n");

  static final String ARG_INFO = " -cl-kernel-arg-info";

  /** With argument info, NVIDIA's compiler writes broken PTX for a kernel that has no parameter. */
  private static final Pattern EMPTY_ARG_INFO = Pattern.compile("ptxas .*Parsing error near '}'");

  private final Context context;
  private final CommandQueue queue;
  private final Device device;
  // Relative, because PoCL cannot take a path with spaces. Unique, because drivers cache by
  // options.
  private final Path headers =
      Path.of("headers-" + Long.toHexString(ThreadLocalRandom.current().nextLong()));

  /** The folders of headers that are reached through links, by the link's path. */
  private final Map<String, String> linked = new HashMap<>();

  /** The names that headers give themselves with {@code #line}, as the OpenCL driver's do. */
  private final Map<String, String> ownNames = new HashMap<>();

  private long preludeLines;

  Compilation(Context context, CommandQueue queue) {
    this.context = context;
    this.queue = queue;
    this.device = context.devices().getFirst();
  }

  /** Something done with a source and its options, while its headers are files. */
  private interface Stage<T> {
    T with(String source, String options) throws IOException;
  }

  Reply compile(Command.Compile command) throws IOException {
    return withHeaders(command, (source, options) -> build(source, options, command));
  }

  /**
   * Builds for a remote context, which needs no type behind a pointer. So most programs are spared
   * the probe's compilation.
   */
  Executable executable(Command.Compile command) throws IOException {
    return withHeaders(
        command,
        (source, options) -> {
          Program program = built(source, options);
          List<KernelInfo> kernels = signatures(program);
          return new Executable(
              program,
              log(program),
              TypeProbe.hasUnknownValue(kernels)
                  ? describe(program, source, options, command)
                  : kernels);
        });
  }

  /** Compiles without linking. */
  Program object(Command.Compile command) throws IOException {
    return withHeaders(
        command, (source, options) -> made(source, program -> program.compile(options)));
  }

  private <T> T withHeaders(Command.Compile command, Stage<T> stage) throws IOException {
    Files.createDirectory(headers);
    try {
      for (var header : command.headers().entrySet()) {
        Path file = headers.resolve(header.getKey());
        Files.createDirectories(file.getParent());
        Files.writeString(file, header.getValue());
        Matcher firstLine = FIRST_LINE.matcher(header.getValue());
        if (firstLine.lookingAt()) {
          ownNames.put(header.getKey(), firstLine.group(1));
        }
      }
      var options = new StringBuilder(command.flags()).append(ARG_INFO);
      if (!command.headers().isEmpty()) {
        options.append(" -I").append(headers);
        for (String folder : command.folders()) {
          options.append(" -I").append(plainPathTo(folder));
        }
      }
      String prelude = "#line 1 \"options\"\n" + command.defines() + "#line 1 \"source\"\n";
      preludeLines = prelude.lines().count();
      return stage.with(prelude + command.source() + "\n", options.toString().strip());
    } finally {
      PathUtils.deleteDirectory(headers);
    }
  }

  /** Drivers cannot be given a path with spaces, so a folder with an unusual name gets a link. */
  private Path plainPathTo(String folder) throws IOException {
    if (folder.matches("[\\w./+-]+")) {
      return headers.resolve(folder);
    }
    Path link = headers.resolve(headers.toString() + linked.size());
    linked.put(link + "/", headers + "/" + folder + "/");
    return Files.createSymbolicLink(link, Path.of(folder));
  }

  private Reply build(String source, String options, Command.Compile command) throws IOException {
    try (Program program = built(source, options)) {
      return compiled(program, describe(program, source, options, command));
    } catch (Refusal refusal) {
      if (!EMPTY_ARG_INFO.matcher(refusal.reply().message()).find()) {
        throw refusal;
      }
      return buildTwice(source, options, command);
    }
  }

  /**
   * Builds without argument info. The signatures come from a second build, in which each kernel
   * without parameters has one.
   */
  private Reply buildTwice(String source, String options, Command.Compile command)
      throws IOException {
    try (Program program = built(source, options.replace(ARG_INFO.strip(), ""))) {
      var kernels = new LinkedHashMap<String, @Nullable KernelInfo>();
      var macros = new StringBuilder();
      for (String name : program.kernelNames()) {
        try (Kernel kernel = program.kernel(name)) {
          boolean bare = kernel.parameterCount() == 0;
          kernels.put(name, bare ? kernel.info(device) : null);
          macros.append(bare ? "#define %1$s(none) %1$s(int unused_)\n".formatted(name) : "");
        }
      }
      if (kernels.containsValue(null)) {
        try (Program described = built(macros + source, options)) {
          describe(described, macros + source, options, command)
              .forEach(kernel -> kernels.putIfAbsent(kernel.name(), kernel));
        }
      }
      return compiled(program, kernels.values().stream().filter(Objects::nonNull).toList());
    }
  }

  private Program built(String source, String options) throws IOException {
    return made(source, program -> program.build(options));
  }

  private Program made(String source, Consumer<Program> compiler) throws IOException {
    Program program = Program.fromSource(context, source);
    try {
      compiler.accept(program);
      return program;
    } catch (ClException e) {
      try (program) {
        requireRoomOnDisk();
        String log = log(program);
        throw new Refusal(
            Reply.Fault.BUILD,
            e.isBadOptions()
                ? Command.Compile.BAD_OPTIONS + log
                : log.isEmpty() ? e.getMessage() : log,
            -1);
      }
    }
  }

  /** With typedefs unresolved. */
  List<KernelInfo> signatures(Program program) {
    var kernels = new ArrayList<KernelInfo>();
    for (String name : program.kernelNames()) {
      try (Kernel kernel = program.kernel(name)) {
        kernels.add(kernel.info(device));
      }
    }
    return kernels;
  }

  private List<KernelInfo> describe(
      Program program, String source, String options, Command.Compile command) {
    return TypeProbe.resolve(
        signatures(program),
        new CompilerAnswers(context, queue, source, options),
        () -> new ProgramText(source, command.headers(), command.folders()));
  }

  private Reply compiled(Program program, List<KernelInfo> kernels) throws IOException {
    var binary = new Bytes(kernels.isEmpty() ? new byte[0] : program.binary());
    requireRoomOnDisk();
    return new Reply.Compiled(binary, log(program), kernels);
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
  String log(Program program) {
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
    for (var link : linked.entrySet()) {
      log = log.replace(link.getKey(), link.getValue());
    }
    String scratch = Pattern.quote(Path.of("").toAbsolutePath().toString());
    String folder = "(?:" + scratch + "/|\\./)?" + headers + "/?(?:\\./)*";
    return Pattern.compile(folder + "([^\\s:]+):(\\d{1,9})")
        .matcher(log)
        .replaceAll(place -> Matcher.quoteReplacement(underOwnName(place)))
        .replaceAll(folder, "")
        .replaceAll(scratch + "[^\\s:'\"]*|<kernel>", "source");
  }

  private String underOwnName(MatchResult place) {
    String name = ownNames.get(place.group(1));
    return name == null ? place.group() : name + ":" + (Long.parseLong(place.group(2)) - 1);
  }
}
