package io.clserve.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.http.HttpRequest;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import tools.jackson.databind.JsonNode;

/** A remote context, as a driver would use it. JSON given to it may use single quotes. */
public final class Remote implements AutoCloseable {
  private static final ScheduledExecutorService HEARTBEATS =
      Executors.newSingleThreadScheduledExecutor(Thread.ofPlatform().daemon().factory());

  /** The answer to a batch. */
  public record Finished(JsonNode json, ByteBuffer data) {
    /** Each failure as its index and status. */
    public List<String> failures() {
      return json.path("failures")
          .valueStream()
          .map(each -> each.get("command") + ":" + each.get("status"))
          .toList();
    }

    /** The data, once all commands have succeeded. */
    public int[] ints() {
      assertThat(json.path("failures")).isEmpty();
      var ints = new int[data.remaining() / Integer.BYTES];
      data.asIntBuffer().get(ints);
      return ints;
    }
  }

  public final JsonNode opened;
  public final String path;

  private final Future<?> heartbeat;
  private volatile Client client;
  private long sequence = 1;

  public Remote(Client client) {
    this(client, "");
  }

  /** The further fields of the request begin with a comma. */
  public Remote(Client client, String fields) {
    this.client = client;
    opened = client.post("/v1/contexts", "{'version': 1" + fields + "}").expect(201).json();
    path = "/v1/contexts/" + opened.get("id").asString();
    long every = opened.get("heartbeatMs").asLong();
    heartbeat = HEARTBEATS.scheduleWithFixedDelay(this::beat, every, every, TimeUnit.MILLISECONDS);
  }

  public Answer beat() {
    return client.send("POST", path + "/heartbeat", HttpRequest.BodyPublishers.noBody());
  }

  /** Sends all further requests to another replica. */
  public void talkTo(Client replica) {
    client = replica;
  }

  public void fallSilent() {
    heartbeat.cancel(false);
  }

  public JsonNode build(long id, String source) {
    return program(Map.of("id", id, "units", List.of(Map.of("source", source))));
  }

  public JsonNode program(Map<String, Object> request) {
    return client
        .post(path + "/programs", "application/json", Client.JSON.writeValueAsBytes(request))
        .ok();
  }

  /** Builds a source of one kernel, which gets the next handle after the program's. */
  public void kernel(long program, String source) {
    JsonNode built = build(program, source);
    assertThat(built.get("status").asInt()).as("%s", built).isZero();
    run("{'op': 'kernel', 'id': %d, 'program': %d, 'name': %s}"
            .formatted(program + 1, program, built.at("/kernels/0/name")))
        .ints();
  }

  /** Runs commands, which are given with commas between them. */
  public Finished run(String commands, int... data) {
    ByteBuffer bytes =
        ByteBuffer.allocate(data.length * Integer.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    bytes.asIntBuffer().put(data);
    return finished(send(commands, bytes.array()));
  }

  public static Finished finished(Answer answer) {
    ByteBuffer frame = ByteBuffer.wrap(answer.expect(200).bytes()).order(ByteOrder.LITTLE_ENDIAN);
    var json = new byte[(int) frame.getLong()];
    frame.get(json);
    return new Finished(Client.JSON.readTree(json), frame.slice().order(ByteOrder.LITTLE_ENDIAN));
  }

  public Answer send(String commands, byte... data) {
    return post(next(commands, data));
  }

  public Answer post(byte[] body) {
    Answer answer = client.post(path + "/batches", "application/octet-stream", body);
    sequence += answer.status() == 200 ? 1 : 0;
    return answer;
  }

  /** The body of the next batch. */
  public byte[] next(String commands, byte... data) {
    return frame("{'sequence': %d, 'commands': [%s]}".formatted(sequence, commands), data);
  }

  public static byte[] frame(String json, byte... data) {
    byte[] text = json.replace('\'', '"').getBytes(UTF_8);
    return ByteBuffer.allocate(Long.BYTES + text.length + data.length)
        .order(ByteOrder.LITTLE_ENDIAN)
        .putLong(text.length)
        .put(text)
        .put(data)
        .array();
  }

  @Override
  public void close() {
    fallSilent();
    client.delete(path);
  }
}
