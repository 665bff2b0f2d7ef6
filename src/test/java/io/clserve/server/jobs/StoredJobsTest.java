package io.clserve.server.jobs;

import static io.clserve.testing.Server.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Ids;
import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.io.File;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.MapConfigurationPropertySource;
import tools.jackson.databind.JsonNode;

/**
 * A server starts on jobs as the first release to store them wrote them, and on a copy of another
 * server's job files, which is what SIGKILL would have left at that moment. {@code
 * checks/test_restarts.py} does the killing itself.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class StoredJobsTest {
  private static final String ONE = "'global': 2, 'args': {'v': [1, 2], 'n': 40}";
  private static final List<String> TYPES =
      List.of(
          "*/*",
          "application/json",
          Samples.SAFETENSORS,
          "application/x-npy",
          "application/octet-stream",
          "image/png");

  /** With n = 1 it gives another output than the rest, and with 5 it never ends. */
  private static final String VARIED =
      "kernel void k(volatile global int* v, int n) { while (n == 5 && v[0] == 0) {} v[1] = n > 1;"
          + " }";

  @TempDir static Path data;
  private static Path originals;
  private static Path copies;
  private static Client before;
  private static Server server;
  private static Client client;

  /** The answers for each job that had ended, by its id. */
  private static final Map<String, List<String>> ANSWERS = new HashMap<>();

  private static String keyed;
  private static String damagedHeader;
  private static String damagedResult;
  private static String expired;
  private static String onLostBuffer;
  private static String sweep;
  private static String cancelledSweep;
  private static String crashedSweep;
  private static JsonNode sweptBefore;
  private static List<String> busy;

  @BeforeAll
  static void startOnStoredJobs() throws IOException {
    before = Server.shared().client();
    originals = Server.shared().dataDir().resolve("jobs").toFile().listFiles()[0].toPath();
    copies = Files.createDirectories(data.resolve("jobs/copies"));
    FileUtils.copyDirectory(new File("src/test/resources/jobs-format-1"), data.toFile());
    Files.writeString(copies.resolve("1.partial"), "half a request");
    copyEndedJobs();
    copyDamagedAndOldJobs();
    copyJobsOnABuffer();
    copyASweep();
    server =
        Server.start(
            "clserve.data-dir=" + data,
            "clserve.shutdown-grace=0s",
            "clserve.limits.job-retention=36500d");
    client = server.client();
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  private static void copyEndedJobs() throws IOException {
    Client async = before.async();
    String grey = "kernel void k(global uchar* v) { v[get_global_id(0)] = 7; printf(\"é\"); }";
    String padded =
        "kernel void k(global float3* a, global int* b) { a[0] = (float3)(1, 2, NAN); }";
    var tensor = new Samples.Tensor("v", "I32", List.of(2), Samples.buffer(8).putInt(1).putInt(2));
    keyed = async.with("Idempotency-Key", "a secret").run(Kernels.ADD, ONE).id();
    for (String id :
        List.of(
            keyed,
            async.run(grey, "'global': 6, 'args': [{'shape': [2, 3]}], 'encoding': 'base64'").id(),
            async.run(padded, "'global': 1, 'args': [{'length': 2}, [3]], 'keep': ['b']").id(),
            async
                .post(
                    "/v1/executions",
                    Samples.SAFETENSORS,
                    Samples.safetensors(
                        Client.request(Kernels.ADD, "'global': 2, 'args': {'n': 2}, 'repeat': 2"),
                        tensor))
                .id(),
            async.run("kernel void k() { oops }", "'global': 1").id(),
            async
                .post(
                    "/v1/sweeps",
                    "{'runs': 1, 'execution': " + Client.request(Kernels.ADD, ONE) + "}")
                .id())) {
      end(before, id);
      ANSWERS.put(id, answers(before, id));
      before
          .accept("application/json")
          .get("/v1/jobs/" + id + "/result")
          .json()
          .findValuesAsString("buffer")
          .forEach(kept -> before.delete("/v1/buffers/" + kept).expect(204));
      move(id);
    }
  }

  private static void copyDamagedAndOldJobs() throws IOException {
    damagedHeader = endedCopy();
    flipByte(damagedHeader, _ -> 40);
    damagedResult = endedCopy();
    flipByte(damagedResult, length -> length - 6);
    expired = endedCopy();
    var files = new JobFiles(copies, expired);
    var longAgo =
        new JobEnd(
            Job.State.CANCELLED,
            new Job.Progress(0, 1),
            null,
            null,
            Instant.parse("1900-01-01T00:00:00Z"),
            false,
            false);
    files.writeEnd(JobFiles.endFrames(files.open().header(), longAgo, null));
  }

  private static String endedCopy() throws IOException {
    String id = before.async().run(Kernels.ADD, ONE).id();
    end(before, id);
    move(id);
    return id;
  }

  private static void flipByte(String id, IntUnaryOperator place) throws IOException {
    Path file = copies.resolve(id + ".end");
    byte[] bytes = Files.readAllBytes(file);
    bytes[place.applyAsInt(bytes.length)] ^= 1;
    Files.write(file, bytes);
  }

  private static void copyJobsOnABuffer() throws IOException {
    String buffer = before.post("/v1/buffers", "{'bytes': 4}").id();
    String argument = "'global': 1, 'timeoutMs': 600000, 'args': [{'buffer': '" + buffer + "'}";
    String running = before.async().run(Kernels.ENDLESS, argument + "]").id();
    onLostBuffer = before.async().run(Kernels.ADD, argument + ", 1]").id();
    await().atMost(PATIENCE).until(() -> state(before, running).equals("running"));
    busy =
        Stream.of(running, onLostBuffer)
            .filter(id -> suffixes(originals, id).contains("busy"))
            .map(id -> id.equals(running) ? "running" : "waiting")
            .toList();
    move(onLostBuffer);
    remove(running);
    before.delete("/v1/buffers/" + buffer);
  }

  /** The copy has three finished variants of the four that the original has. */
  private static void copyASweep() throws IOException {
    String execution =
        Client.request(VARIED, "'global': 1, 'args': {'v': [0, 0]}, 'timeoutMs': 600000");
    sweep =
        before
            .async()
            .post(
                "/v1/sweeps",
                "{'runs': 2, 'vary': {'args': {'n': [2, 1, 3, 4, 5]}}, 'execution': "
                    + execution
                    + "}")
            .id();
    sweptBefore = awaitFourVariants(before, originals);
    move(sweep);
    List<byte[]> checkpoints = new JobFiles(copies, sweep).readCheckpoints();
    new JobFiles(copies, sweep)
        .addCheckpoint(checkpoints.stream().limit(3).map(MemorySegment::ofArray).toList());
    cancelledSweep = twinOfSweep(JobFiles.Mark.CANCEL);
    crashedSweep = twinOfSweep(JobFiles.Mark.BUSY, JobFiles.Mark.SUSPECT);
  }

  /** The copied sweep again, under another id and with these marks. */
  private static String twinOfSweep(JobFiles.Mark... marks) throws IOException {
    String id = Ids.next(Job.ID_KIND);
    var frames = new ArrayList<MemorySegment>();
    try (var in = new Frames.Reader(copies.resolve(sweep + ".request"))) {
      while (in.hasNext()) {
        String text = new String(in.bytes(), StandardCharsets.UTF_8).replace(sweep, id);
        frames.add(MemorySegment.ofArray(text.getBytes(StandardCharsets.UTF_8)));
      }
    }
    var files = new JobFiles(copies, id);
    files.writeRequest(frames);
    Files.copy(copies.resolve(sweep + ".checkpoints"), copies.resolve(id + ".checkpoints"));
    List.of(marks).forEach(mark -> files.mark(mark, true));
    return id;
  }

  private static JsonNode awaitFourVariants(Client at, Path folder) {
    await()
        .atMost(PATIENCE)
        .until(
            () ->
                at.get("/v1/jobs/" + sweep).ok().at("/progress/done").asInt() == 4
                    && suffixes(folder, sweep).contains("busy"));
    return at.get("/v1/jobs/" + sweep + "/result?partial=true").ok();
  }

  /** Copies a job's files, but for the marks, which come and go, and removes the original. */
  private static void move(String id) throws IOException {
    for (String suffix : suffixes(originals, id)) {
      if (List.of("request", "checkpoints", "end").contains(suffix)) {
        Files.copy(originals.resolve(id + "." + suffix), copies.resolve(id + "." + suffix));
      }
    }
    remove(id);
  }

  /** A job is cancelled by its first delete, and removed by its second. */
  private static void remove(String id) {
    await()
        .atMost(PATIENCE)
        .pollDelay(Duration.ZERO)
        .until(() -> before.delete("/v1/jobs/" + id).status() == 404);
    assertThat(suffixes(originals, id)).isEmpty();
  }

  private static List<String> suffixes(Path folder, String id) {
    return Arrays.stream(folder.toFile().list())
        .filter(name -> name.startsWith(id))
        .map(name -> name.substring(id.length() + 1))
        .toList();
  }

  private static String state(Client at, String id) {
    return at.get("/v1/jobs/" + id).ok().get("state").asString();
  }

  private static JsonNode end(Client at, String id) {
    return at.get("/v1/jobs/" + id + "?waitMs=170000").ok();
  }

  /** Its description, and its result in each type. */
  private static List<String> answers(Client at, String id) {
    Client named = at.with("X-Request-Id", "same");
    return Stream.concat(
            Stream.of(named.get("/v1/jobs/" + id)),
            TYPES.stream().map(type -> named.accept(type).get("/v1/jobs/" + id + "/result")))
        .map(
            answer ->
                answer.status()
                    + answer.header("Server-Timing")
                    + new String(answer.bytes(), StandardCharsets.ISO_8859_1))
        .toList();
  }

  /** The outcome of a job in {@code jobs-format-1}. */
  private static Answer sample(String label, String query) {
    String id =
        client
            .get("/v1/jobs")
            .ok()
            .get("jobs")
            .valueStream()
            .filter(job -> label.equals(job.get("label").asString("")))
            .findAny()
            .orElseThrow()
            .get("id")
            .asString();
    end(client, id);
    return client.accept("application/json").get("/v1/jobs/" + id + "/result" + query);
  }

  @Test
  void aJobThatHadEndedAnswersAsBeforeInEveryType() {
    ANSWERS.forEach((id, answers) -> assertThat(answers(client, id)).isEqualTo(answers));
    assertThat(String.join("", ANSWERS.values().stream().flatMap(List::stream).toList()))
        .contains("PNG", "NUMPY", "build-failed");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ended call",
        "ended pipeline",
        "ended check",
        "json",
        "form",
        "safetensors pipeline",
        "check",
        "call",
        "crashed once"
      })
  void theFirstFormatOpensAndItsUnfinishedJobsRun(String label) {
    assertThat(sample(label, "").data("v")).isEqualTo("[41,42]");
  }

  @Test
  void theFirstFormatKeepsOtherOutcomesToo() {
    sample("failed", "").problem(422, "build-failed", "oops");
    assertThat(sample("ended check", "").ok().at("/findings/0/kind").asString())
        .isEqualTo("invalid-read");
    assertThat(sample("cancelled sweep", "?partial=true").ok().get("results")).hasSize(2);
    sample("cancelling", "").problem(410, "job-lost", "cancelled");
    assertThat(sample("stopping", "").ok().get("stopped").asBoolean()).isTrue();
    assertThat(sample("sweep", "").ok().get("results").findValuesAsString("status"))
        .containsExactly("ok", "ok", "ok", "failed", "422");
  }

  @Test
  void aJobThatWasBusyWhenTheServerDiedTwiceFailsAndOneThatWaitsIsNotBusy() {
    sample("crashed twice", "").problem(422, "server-crashed", "twice");
    assertThat(busy).containsExactly("running");
  }

  @Test
  void aJobOnALostBufferSaysSo() {
    assertThat(end(client, onLostBuffer).at("/error/code").asString()).isEqualTo("buffer-lost");
    assertThat(suffixes(copies, onLostBuffer)).containsExactly("end");
  }

  @Test
  void aSweepKeepsItsFinishedVariantsAndGoesOnWithItsVote() {
    JsonNode swept = awaitFourVariants(client, copies);

    assertThat(swept.get("referenceIndex")).isEqualTo(sweptBefore.get("referenceIndex"));
    assertThat(swept.get("warnings"))
        .containsAll(
            sweptBefore
                .get("warnings")
                .valueStream()
                .filter(text -> !text.asString().contains("variant 3"))
                .toList());
    for (int index = 0; index < 3; index++) {
      assertThat(row(swept, index).get("kernelUs"))
          .isEqualTo(row(sweptBefore, index).get("kernelUs"));
    }
    assertThat(row(swept, 3).get("status").asString()).isEqualTo("ok");
  }

  @Test
  void aSweepThatDoesNotRunAgainStillGivesItsFinishedVariants() {
    assertThat(end(client, cancelledSweep).get("state").asString()).isEqualTo("cancelled");
    assertThat(end(client, crashedSweep).at("/error/code").asString()).isEqualTo("server-crashed");
    for (String id : List.of(cancelledSweep, crashedSweep)) {
      JsonNode swept = client.get("/v1/jobs/" + id + "/result?partial=true").ok();
      assertThat(swept.get("results")).hasSize(3);
      assertThat(row(swept, 2).get("kernelUs")).isEqualTo(row(sweptBefore, 2).get("kernelUs"));
      assertThat(suffixes(copies, id)).containsExactly("end");
    }
  }

  private static JsonNode row(JsonNode report, int index) {
    return report
        .get("results")
        .valueStream()
        .filter(row -> row.get("index").asInt() == index)
        .findAny()
        .orElseThrow();
  }

  @Test
  void anIdempotencyKeyStillGivesItsJobAndIsNotStored() throws IOException {
    Client again = client.async().with("Idempotency-Key", "a secret");

    assertThat(again.run(Kernels.ADD, ONE).id()).isEqualTo(keyed);
    again.run(Kernels.ADD, ONE + ", 'repeat': 2").problem(422, "idempotency-key-reused", keyed);
    assertThat(Files.readString(copies.resolve(keyed + ".end"), StandardCharsets.ISO_8859_1))
        .contains("idempotency")
        .doesNotContain("secret");
  }

  @Test
  void aDamagedFileLosesOnlyItsJob() {
    client.get("/v1/jobs/" + damagedHeader).problem(410, "job-lost", "damaged");
    client.get("/v1/jobs/" + damagedResult + "/result").problem(410, "job-lost", "damaged");
    client.delete("/v1/jobs/" + damagedResult).expect(204);

    client.get("/v1/jobs/" + damagedResult).problem(404, "job-not-found");
    assertThat(suffixes(copies, damagedHeader)).isEmpty();
    assertThat(suffixes(copies, damagedResult)).isEmpty();
    assertThat(copies.resolve("1.partial")).doesNotExist();
  }

  @Test
  void aJobEndsWithItsRetention() {
    await().atMost(PATIENCE).until(() -> suffixes(copies, expired).isEmpty());
    client.get("/v1/jobs/" + expired).problem(404, "job-not-found");
  }

  @Test
  void theJobsOfAServerThatRunsAreLeftToIt() throws IOException {
    Path shared = Files.createSymbolicLink(data.resolve("jobs/running"), originals);
    String id = before.async().run(Kernels.ADD, ONE).id();

    client.get("/v1/jobs/" + id).problem(503, "replica-unavailable", "Another server");

    Files.delete(shared);
    remove(id);
  }

  @Test
  void aDataFolderThatCannotHoldJobsLeavesThemInMemory() throws IOException {
    Path file = Files.createFile(data.resolve("no folder"));
    Settings settings =
        new Binder(new MapConfigurationPropertySource(Map.of("clserve.data-dir", file.toString())))
            .bindOrCreate("clserve", Settings.class);

    try (var folders = new JobFolders(settings)) {
      assertThat(folders.filesFor("job")).isNull();
    }
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void sigtermLeavesARunningJobForTheNextStartAndDoesNotBlameIt() {
    awaitFourVariants(client, copies);

    server.process().destroy();

    await().atMost(PATIENCE).until(() -> !server.process().isAlive());
    assertThat(suffixes(copies, sweep)).containsExactlyInAnyOrder("request", "checkpoints");
    assertThat(server.log()).doesNotContain(" ERROR ");
  }
}
