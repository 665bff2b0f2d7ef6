package io.clserve.client;

import static org.assertj.core.api.Assertions.catchThrowableOfType;

/** The tests need a server: CLSERVE_URL and CLSERVE_KEY name it. */
final class Fixtures {
  static final String SAXPY =
      "kernel void saxpy(float a, global const float* x, global float* y) { size_t i ="
          + " get_global_id(0); y[i] += a * x[i]; }";
  static final String ENDLESS = "kernel void spin(volatile global int* v) { while (true) v[0]++; }";

  private Fixtures() {}

  static Execution saxpy() {
    return Execution.of(SAXPY)
        .global(3)
        .arg("a", 2)
        .arg("x", new float[] {1, 2, 3})
        .arg("y", new float[] {10, 20, 30});
  }

  static ClserveException failure(Runnable call) {
    return catchThrowableOfType(ClserveException.class, call::run);
  }
}
