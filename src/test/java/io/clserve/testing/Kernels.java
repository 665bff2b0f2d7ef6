package io.clserve.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Kernels that many tests use. */
public final class Kernels {
  public static final String SCALE =
      "kernel void scale(global float* v, float by) { v[get_global_id(0)] *= by; }";
  public static final String ADD =
      "kernel void add(global int* v, int n) { v[get_global_id(0)] += n; }";
  public static final String CRASH = "kernel void crash(global int* v) { v[1L << 30] = 1; }";

  /** Loops while v[0] is 0. Without volatile, the compiler would remove the loop. */
  public static final String ENDLESS =
      "kernel void spin(volatile global int* v) { while (v[0] == 0) {} }";

  private Kernels() {}

  public static String example(String name) {
    return new String(exampleBytes(name), UTF_8);
  }

  public static byte[] exampleBytes(String name) {
    try {
      return Files.readAllBytes(Path.of("examples", name));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Asserts that the server runs a kernel and gets it right. */
  public static void assertWorks(Client client) {
    assertThat(client.run(ADD, "'global': 2, 'args': {'v': [1, 2], 'n': 40}").data("v"))
        .isEqualTo("[41,42]");
  }
}
