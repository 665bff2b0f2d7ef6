package io.clserve.client;

import static io.clserve.client.Fixtures.failure;
import static io.clserve.client.Fixtures.saxpy;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CallsTest {
  private final List<String> warnings = new CopyOnWriteArrayList<>();
  private final Clserve gpu = Clserve.configure().onWarning(warnings::add).connect();

  @Test
  void everyPrimitiveTypeComesBackAsItWentIn() {
    var random = new Random(16);
    var copy =
        Execution.of(
                "kernel void k(global uchar* b, global short* s, global int* i, global ulong* l,"
                    + " global float* f, global double* d) {}")
            .global(1);
    for (int length : new int[] {0, 1, 7, 40_001, 700_003}) {
      var bytes = new byte[length];
      random.nextBytes(bytes);
      long[] longs = random.longs(length).toArray();
      int[] ints = random.ints(length).toArray();
      double[] doubles = random.doubles(length).toArray();
      var shorts = new short[length];
      var floats = new float[length];
      for (int i = 0; i < length; i++) {
        shorts[i] = (short) ints[i];
        floats[i] = (float) doubles[i];
      }

      Result result =
          gpu.run(
              copy.arg("b", Tensor.of(bytes).as(DType.UINT8))
                  .arg("s", shorts)
                  .arg("i", ints)
                  .arg("l", Tensor.of(longs).as(DType.UINT64))
                  .arg("f", floats)
                  .arg("d", doubles));

      assertThat(result.output("b").bytes()).isEqualTo(bytes);
      assertThat(result.output("s").shorts()).isEqualTo(shorts);
      assertThat(result.output("i").ints()).isEqualTo(ints);
      assertThat(result.output("l").longs()).isEqualTo(longs);
      assertThat(result.output("f").floats()).isEqualTo(floats);
      assertThat(result.output("d").doubles()).isEqualTo(doubles);
    }
  }

  @Test
  void anNioBufferGivesItsRemainingValuesInAnyByteOrder() {
    FloatBuffer x =
        ByteBuffer.allocateDirect(24)
            .order(ByteOrder.BIG_ENDIAN)
            .asFloatBuffer()
            .put(new float[] {9, 1, 2, 3, 4, 9})
            .position(1)
            .limit(5);

    Tensor y =
        gpu.run(saxpy().global(4).arg("x", x).arg("y", Tensor.of(new float[4], 2, 2))).output("y");

    assertThat(y.floats()).containsExactly(2, 4, 6, 8);
    assertThat(y.shape()).containsExactly(2L, 2L);
    assertThat(x.position()).isEqualTo(1);
    assertThatThrownBy(() -> saxpy().arg("x", ByteBuffer.allocate(12)))
        .hasMessageContaining("asFloatBuffer()");
    assertThatThrownBy(y::ints).hasMessageContaining("floats()");
    assertThatThrownBy(() -> Tensor.of(x, 3, 2)).hasMessageContaining("does not fit 4 values");
  }

  @Test
  void warningsAndPrintedTextAreKept() {
    Result result =
        gpu.run(
            Execution.of("kernel void k(global int* v) { v[1] = 1; printf(\"hello\"); }")
                .global(1)
                .arg("v", new int[1]));

    assertThat(result.stdout()).isEqualTo("hello");
    assertThat(result.warnings())
        .isEqualTo(warnings)
        .singleElement()
        .asString()
        .contains("past the end of 'v'");
    assertThat(result.timing().totalUs()).isPositive();
    assertThat(result.fields()).containsKey("cache");
  }

  @Test
  void aBuildErrorShowsEveryDiagnosticWithItsLineAndACaret() {
    var broken =
        Execution.of("#include \"h.h\"\r\nkernel void k() {\r\n\t/* é */ second;\r\n}")
            .header("h.h", "void f() { first; }")
            .global(1);

    for (ClserveException error :
        List.of(
            failure(() -> gpu.run(broken)),
            failure(() -> gpu.build(broken)),
            failure(
                () -> {
                  try (var job = gpu.submit(broken)) {
                    job.result();
                  }
                }))) {
      assertThat(error.code()).isEqualTo("build-failed");
      assertThat(error.diagnostics()).extracting(Diagnostic::file).containsExactly("h.h", "source");
      assertThat(error.getMessage())
          .contains("void f() { first; }\n           ^", "\t/* é */ second;\n\t        ^");
      assertThat(error.problem()).containsKey("log");
    }
  }

  @Test
  void aBuildErrorInALoopQuotesItsStepsOwnSource() {
    Step own = Step.launch("k").global(1).set("source", "kernel void k() { mine; }");
    var loop = Execution.of(Fixtures.SAXPY).step(Step.of("for", "t").set("to", 2).step(own));

    assertThat(failure(() -> gpu.run(loop)))
        .hasMessageEndingWith("kernel void k() { mine; }\n                  ^");
  }

  @Test
  void aBuildErrorWithoutALineShowsTheLog() {
    var unlinked = Execution.of("void f(); void g(); kernel void k() { f(); g(); }").global(1);

    ClserveException error = failure(() -> gpu.run(unlinked));

    assertThat(error).hasMessageContaining(((String) error.problem().get("log")).strip());
  }

  @Test
  void sizesMayComeAsAShapeOrAnArray() {
    Tensor x = Tensor.of(new float[] {1, 2, 3, 4}, 2, 2);

    Tensor y =
        gpu.run(saxpy().global(new int[] {4}).arg("x", x).arg("y", Values.zeros(x.shape())))
            .output("y");

    assertThat(y.shape()).isEqualTo(x.shape());
    assertThat(y.floats()).containsExactly(2, 4, 6, 8);
  }

  @Test
  void anInterruptedThreadStillFreesItsBuffer() {
    ResidentBuffer buffer = gpu.upload(new int[1]);

    Thread.currentThread().interrupt();
    buffer.close();

    assertThat(Thread.interrupted()).isTrue();
    assertThat(failure(buffer::describe).code()).isEqualTo("buffer-not-found");
  }

  @Test
  void aFutureThatTimesOutEndsItsCall() throws Exception {
    var started = new CompletableFuture<Void>();
    var ended = new CompletableFuture<ClserveException>();
    var endless = Execution.of(Fixtures.ENDLESS).global(1).arg("v", new int[1]);
    var call =
        gpu.async(
            () -> {
              started.complete(null);
              return ended.complete(failure(() -> gpu.run(endless)));
            });

    started.get();
    assertThatThrownBy(call.orTimeout(1, MILLISECONDS)::join)
        .hasCauseInstanceOf(TimeoutException.class);

    assertThat(ended.get().code()).isEqualTo("interrupted");
  }

  @Test
  void aPipelineWorksOnResidentBuffersAndKeepsAnOutput() {
    String id;
    try (ResidentBuffer x = gpu.upload(Tensor.of(new float[] {1, 2, 3, 4}, 2, 2))) {
      id = x.id();
      x.write(3, new float[] {5});
      var step =
          Step.launch("saxpy")
              .global("len(y)")
              .arg("a", 2)
              .arg("x", x)
              .arg("y", Values.buffer("y"));

      Result result =
          gpu.run(
              Execution.of(Fixtures.SAXPY)
                  .buffer("y", new float[] {1, 1, 1, 1})
                  .step(step)
                  .step(step.arg("x", new float[] {1, 0, 0, 0}))
                  .keep("y"));

      try (ResidentBuffer y = result.kept().get("y")) {
        assertThat(y.read().floats()).containsExactly(5, 5, 7, 11);
        assertThat(y.read(2, 1).floats()).containsExactly(7);
      }
      assertThat(result.timing().steps()).hasSize(2);
      assertThat(x.read().shape()).containsExactly(2L, 2L);
      assertThat(gpu.buffers()).extracting(BufferInfo::id).contains(id);
      assertThatThrownBy(() -> x.write(0, new int[1])).hasMessageContaining("int32", "float32");
    }
    assertThat(failure(gpu.buffer(id)::read).code()).isEqualTo("buffer-not-found");
  }

  @Test
  void programsAndDevicesAreDescribed() {
    Program program = gpu.store(Execution.of(Fixtures.SAXPY).options("-DSTORED"));

    Result result =
        gpu.run(
            Execution.of(program)
                .global(1)
                .arg("a", 3)
                .arg("x", List.of(2))
                .arg("y", Values.zeros(1)));

    assertThat(result.output("y").floats()).containsExactly(6);
    assertThat(program.kernels().get(0).params())
        .extracting(Program.Param::type)
        .containsExactly("float", "float*", "float*");
    assertThat(gpu.programs()).extracting(Program::id).contains(program.id());
    gpu.deleteProgram(program.id());
    assertThat(gpu.programs()).extracting(Program::id).doesNotContain(program.id());
    assertThat(gpu.devices()).extracting(Device::id).contains(result.device());
    assertThat(gpu.device(result.device()).more()).containsKey("properties");
  }

  @Test
  void aSweepRanksVariantsAndACheckFindsAFault() {
    var tuned =
        Execution.of("kernel void k(global int* v) { v[0] = N; }").global(1).arg("v", new int[1]);

    SweepReport report =
        gpu.sweep(Sweep.of(tuned).varyDefine("N", 1, 2).expect("v", new int[] {2}).set("runs", 1));

    assertThat(report.results()).extracting(SweepReport.Row::status).containsExactly("ok", "wrong");
    assertThat(report.best().variant()).containsEntry("defines", Map.of("N", 2));
    assertThat(gpu.check(saxpy().global(4)).findings())
        .extracting(Finding::kind)
        .contains("invalid-write");
  }

  @Test
  void aFunctionIsPublishedWithItsConstantsAndCalled() {
    var execution =
        Execution.of(Fixtures.SAXPY).global("N").arg("a", "a").arg("x", new float[] {1, 2, 3});

    int version =
        gpu.publish(
            "java-saxpy",
            Definition.of(execution)
                .input("y", "N")
                .param("a", 2)
                .set("require", List.of("N <= 3")));
    try {
      assertThat(
              gpu.call(Call.of("java-saxpy").arg("y", new float[] {10, 20})).output("y").floats())
          .containsExactly(12, 24);
      assertThat(
              gpu.callAsync(Call.of("java-saxpy", version).arg("y", new float[1]).arg("a", 5))
                  .join()
                  .output("y")
                  .floats())
          .containsExactly(5);
      assertThat(failure(() -> gpu.call(Call.of("java-saxpy").arg("y", new float[4]))).getMessage())
          .contains("N <= 3");
      assertThat(gpu.function("java-saxpy").inputs()).containsOnlyKeys("y");
      assertThat(gpu.functions()).extracting(FunctionInfo::name).contains("java-saxpy");
    } finally {
      gpu.deleteFunction("java-saxpy");
    }
  }

  @Test
  void aKeyGivesOneJobAndAStopGivesItsRoundsSoFar() {
    Execution endless =
        saxpy()
            .arg("a", 0)
            .set("repeat", 100_000_000_000L)
            .timeout(Duration.ofMinutes(10))
            .label("long");
    try (Job<Result> job = gpu.submit(endless, "java")) {
      assertThat(gpu.submit(endless, "java").id()).isEqualTo(job.id());
      assertThat(failure(() -> gpu.submit(saxpy(), "java")).code())
          .isEqualTo("idempotency-key-reused");

      JobStatus status = job.stop();

      assertThat(status.kind() + " " + status.label()).isEqualTo("pipeline long");
      assertThat(job.result().stopped()).isTrue();
    }
  }

  @Test
  void aJobGivesItsResultAndAnInterruptedWaitCancelsIt() {
    try (Job<Result> job = gpu.submit(saxpy())) {
      assertThat(gpu.job(job.id()).result().output("y").floats()).containsExactly(12, 24, 36);
      assertThat(gpu.jobs()).extracting(JobStatus::id).contains(job.id());
    }
    Job<Result> endless =
        gpu.submit(
            Execution.of(Fixtures.ENDLESS)
                .global(1)
                .arg("v", new int[1])
                .timeout(Duration.ofMinutes(10)));

    ClserveException error =
        failure(
            () -> {
              try (endless) {
                endless.result(status -> Thread.currentThread().interrupt());
              }
            });

    assertThat(Thread.interrupted()).isTrue();
    assertThat(error.code()).isEqualTo("interrupted");
    assertThat(endless.status().state()).isEqualTo("cancelled");
  }

  @Test
  void threadsShareAClient() {
    var calls = IntStream.range(0, 32).mapToObj(a -> gpu.runAsync(saxpy().arg("a", a))).toList();

    for (int a = 0; a < calls.size(); a++) {
      assertThat(calls.get(a).join().output("y").floats())
          .containsExactly(10 + a, 20 + 2 * a, 30 + 3 * a);
    }
  }

  /** The tests' heap is 1.5 times the 192 MiB that go in and out here. */
  @Test
  void largeArraysAreNeitherCopiedNorHeldAfterwards() {
    runLarge(gpu);
    runLarge(Clserve.connect());
    assertThat(gpu.devices()).isNotEmpty();
  }

  private static void runLarge(Clserve gpu) {
    var x = new float[16 << 20];
    var y = new float[x.length];
    x[x.length - 1] = 4;

    float[] sum = gpu.run(saxpy().global(x.length).arg("x", x).arg("y", y)).output("y").floats();

    assertThat(Runtime.getRuntime().maxMemory()).isLessThanOrEqualTo(288L << 20);
    assertThat(sum[x.length - 1]).isEqualTo(8);
  }

  @Test
  void aBadKeyIsNamedHoweverLargeTheRequest() {
    Clserve stranger = Clserve.configure().key("wrong").connect();

    assertThat(failure(stranger::devices).code()).isEqualTo("unauthorized");
    assertThat(failure(() -> stranger.run(saxpy().arg("x", new float[16 << 20]))).code())
        .isEqualTo("unauthorized");
    assertThat(failure(() -> Clserve.configure().key("se\ncret").connect()).getMessage())
        .doesNotContain("cret");
  }
}
