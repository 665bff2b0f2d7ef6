package io.clserve.server.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileInputStream;
import java.io.IOException;
import java.util.HashMap;
import java.util.regex.Pattern;

/** What the kernel says of a worker's process and its children, such as a linker. */
record ProcessReading(boolean stopped, long privateBytes, long threads) {
  private static final Pattern FIELD =
      Pattern.compile("^(State|RssAnon|Threads):\\s+(\\w+)", Pattern.MULTILINE);

  static ProcessReading of(ProcessHandle process) {
    return process
        .descendants()
        .map(child -> read(child.pid()))
        .reduce(
            read(process.pid()),
            (sum, child) ->
                new ProcessReading(
                    sum.stopped,
                    sum.privateBytes + child.privateBytes,
                    sum.threads + child.threads));
  }

  private static ProcessReading read(long pid) {
    var fields = new HashMap<String, String>();
    // A stream, because reading a channel fails on an interrupted thread.
    try (var status = new FileInputStream("/proc/" + pid + "/status")) {
      FIELD
          .matcher(new String(status.readAllBytes(), ISO_8859_1))
          .results()
          .forEach(field -> fields.put(field.group(1), field.group(2)));
    } catch (IOException _) {
      // It has just ended.
    }
    return new ProcessReading(
        "T".equals(fields.get("State")),
        Long.parseLong(fields.getOrDefault("RssAnon", "0")) << 10,
        Long.parseLong(fields.getOrDefault("Threads", "0")));
  }
}
