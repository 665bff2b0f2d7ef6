package io.clserve.server.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Random operations on resident buffers, held against a plain model. */
class BufferModelTest {
  private static final String SOURCE =
      Kernels.ADD
          + Kernels.CRASH
          + """
          kernel void copy(global const int* from, global int* to) { to[get_global_id(0)] = from[get_global_id(0)]; }
          kernel void crash_reading(global const int* from, global int* v) { v[1L << 30] = from[0]; }
          kernel void spin(volatile global const int* gate, global int* v) { v[0]++; while (gate[0] == 0) {} }\
          """;
  private static final int LENGTH = 4;

  private enum Standing {
    CLEAN,
    WRITTEN,
    MAYBE_LOST,
    LOST
  }

  private static final class Buffer {
    final String id;
    int[] values;
    Standing standing;

    Buffer(String id, int[] values, Standing standing) {
      this.id = id;
      this.values = values;
      this.standing = standing;
    }

    String path() {
      return "/v1/buffers/" + id + "/data";
    }

    String reference() {
      return "{'buffer': '" + id + "'}";
    }
  }

  private final Client client = Server.shared().client();
  private final List<Buffer> buffers = new ArrayList<>();
  private int valuesChecked;
  private int lossesSeen;

  @ParameterizedTest
  @ValueSource(longs = {1, 2})
  void everyReadMatchesTheModelOrIsALossThatItAllows(long seed) {
    var random = new Random(seed);
    // Whether a cancelled kernel had started varies, and with it the path.
    for (int step = 0; step < 120 || (step < 600 && lossesSeen <= 2); step++) {
      if (buffers.size() < 2 || (buffers.size() < 6 && random.nextInt(5) == 0)) {
        int[] values = random.ints(LENGTH).toArray();
        buffers.add(
            new Buffer(
                client.post("/v1/buffers", "application/octet-stream", Samples.ints(values)).id(),
                values,
                Standing.CLEAN));
      }
      operate(buffers.get(random.nextInt(buffers.size())), random);
      List.copyOf(buffers).forEach(this::check);
    }
    buffers.forEach(buffer -> client.delete("/v1/buffers/" + buffer.id).expect(204));
    assertThat(valuesChecked).isGreaterThan(200);
    assertThat(lossesSeen).isGreaterThan(2);
  }

  private void operate(Buffer buffer, Random random) {
    int choice = random.nextInt(40);
    if (choice < 12) {
      int from = random.nextInt(2) * random.nextInt(LENGTH);
      int[] values = random.ints(from == 0 ? LENGTH : 1).toArray();
      client.put(buffer.path() + "?offset=" + 4 * from, Samples.ints(values)).expect(204);
      System.arraycopy(values, 0, buffer.values, from, values.length);
      if (from == 0) {
        buffer.standing = Standing.CLEAN;
      }
    } else if (choice < 24) {
      run(client, "add", buffer.reference() + ", 3", "").ok();
      buffer.values = Arrays.stream(buffer.values).map(value -> value + 3).toArray();
      buffer.standing = Standing.WRITTEN;
    } else if (choice < 30) {
      String kept =
          run(
                  client,
                  "copy",
                  buffer.reference() + ", {'length': " + LENGTH + "}",
                  ", 'keep': ['to']")
              .ok()
              .at("/outputs/to/buffer")
              .asString();
      buffers.add(new Buffer(kept, buffer.values.clone(), Standing.WRITTEN));
    } else if (choice < 36) {
      delete(buffer);
    } else if (choice == 36) {
      run(client, "crash", "[0]", "").problem(422, "kernel-crashed");
    } else if (choice < 39) {
      run(
              client,
              choice == 37 ? "crash" : "crash_reading",
              buffer.reference() + (choice == 37 ? "" : ", [0]"),
              "")
          .problem(422, "kernel-crashed");
      allowLossOfWritten();
      if (choice == 37) {
        buffer.standing = Standing.LOST;
      }
    } else {
      String job = run(client.async(), "spin", "[0], " + buffer.reference(), "").id();
      // It is cancelled at once, or as it starts, or inside its kernel.
      int moment = random.nextInt(3);
      if (moment > 0) {
        await()
            .atMost(Server.PATIENCE)
            .until(
                () -> client.get("/v1/jobs/" + job).ok().get("state").asString(),
                "running"::equals);
      }
      if (moment > 1) {
        Server.awaitSpinning(client);
      }
      client.delete("/v1/jobs/" + job).expect(204);
      allowLossOfWritten();
      // If the kernel started, it changed the buffer, which must then never be read again.
      if (buffer.standing == Standing.CLEAN && client.get(buffer.path()).status() == 410) {
        buffer.standing = Standing.LOST;
      }
    }
  }

  private Answer run(Client caller, String kernel, String args, String more) {
    return caller.run(
        SOURCE,
        "'kernel': '%s', 'global': %d, 'args': [%s]%s".formatted(kernel, LENGTH, args, more));
  }

  private void allowLossOfWritten() {
    buffers.stream()
        .filter(buffer -> buffer.standing == Standing.WRITTEN)
        .forEach(buffer -> buffer.standing = Standing.MAYBE_LOST);
  }

  private void check(Buffer buffer) {
    Answer answer = client.get(buffer.path());
    if (buffer.standing == Standing.LOST
        || (buffer.standing == Standing.MAYBE_LOST && answer.status() == 410)) {
      answer.problem(410, "buffer-lost");
      lossesSeen++;
      delete(buffer);
    } else {
      assertThat(Samples.ints(answer.expect(200).bytes())).isEqualTo(buffer.values);
      valuesChecked++;
      if (buffer.standing == Standing.MAYBE_LOST) {
        buffer.standing = Standing.WRITTEN;
      }
    }
  }

  private void delete(Buffer buffer) {
    client.delete("/v1/buffers/" + buffer.id).expect(204);
    client.get(buffer.path()).problem(404, "buffer-not-found");
    buffers.remove(buffer);
  }
}
