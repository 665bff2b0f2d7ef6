package io.clserve.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;

/** Runs a program of the machine to its end. */
public final class Tool {
  private Tool() {}

  /** Asserts that it succeeds on this input, and returns what it printed. */
  public static String run(String input, String... command)
      throws IOException, InterruptedException {
    return run(true, input, command);
  }

  /** The same, for one that must fail. */
  public static String refusal(String input, String... command)
      throws IOException, InterruptedException {
    return run(false, input, command);
  }

  private static String run(boolean succeeds, String input, String... command)
      throws IOException, InterruptedException {
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    try (OutputStream in = process.getOutputStream()) {
      in.write(input.getBytes(UTF_8));
    }
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor() == 0).as("%s: %s", command[0], output).isEqualTo(succeeds);
    return output;
  }
}
