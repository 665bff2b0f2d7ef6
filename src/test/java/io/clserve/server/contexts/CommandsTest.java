package io.clserve.server.contexts;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Remote;
import io.clserve.testing.Server;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class CommandsTest {
  private static final String RGBA_UINT32 = "'order': 4277, 'channelType': 4316";
  private static final Client CLIENT = Server.shared().client();

  private final Remote remote = new Remote(CLIENT);

  @AfterEach
  void close() {
    remote.close();
  }

  @Test
  void describesDevicesWithoutHandles() {
    JsonNode listing = CLIENT.get("/v1/contexts/devices").ok();
    JsonNode device = listing.at("/devices/0");
    String name = CLIENT.get("/v1/devices/cpu-0").ok().at("/properties/name").asString();

    assertThat(listing.get("versions").toString()).isEqualTo("[1]");
    assertThat(
            new String(
                HexFormat.of().parseHex(device.at("/info/4139").asString()),
                StandardCharsets.UTF_8))
        .isEqualTo(name + "\0");
    assertThat(device.get("info").propertyNames()).doesNotContain("4145", "4162");
    assertThat(device.get("imageFormats")).hasSize(18);
    assertThat(device.at("/imageFormats/0/formats").toString()).contains("[4277,4316]");
  }

  @Test
  void keepsArgumentsBetweenLaunches() {
    remote.kernel(1, Kernels.ADD);

    Remote.Finished first =
        remote.run(
            """
            {'op': 'buffer', 'id': 3, 'bytes': 12}, {'op': 'write', 'buffer': 3, 'offset': 4, 'bytes': 8},
            {'op': 'launch', 'kernel': 2, 'global': [3], 'args': [{'index': 0, 'memory': 3}, {'index': 1, 'value': '0a000000'}]},
            {'op': 'read', 'buffer': 3, 'bytes': 12}, {'op': 'write', 'buffer': 3, 'bytes': 4}
            """,
            1,
            2,
            100);
    Remote.Finished second =
        remote.run(
            """
            {'op': 'launch', 'kernel': 2, 'global': [1]}, {'op': 'launch', 'kernel': 2, 'global': [0]},
            {'op': 'launch', 'kernel': 2, 'global': [1], 'offset': [2], 'args': [{'index': 1, 'value': '01000000'}]},
            {'op': 'read', 'buffer': 3, 'bytes': 12}
            """);

    assertThat(first.json()).isEmpty();
    assertThat(first.ints()).containsExactly(10, 11, 12);
    assertThat(second.ints()).containsExactly(110, 11, 13);
  }

  @Test
  void neverShowsOldData() {
    String renew =
        "{'op': 'buffer', 'id': 1, 'bytes': 8}, {'op': 'read', 'buffer': 1, 'bytes': 8}, {'op':"
            + " 'write', 'buffer': 1, 'bytes': 8}, {'op': 'release', 'id': 1}";

    assertThat(remote.run(renew + "," + renew, 1, 2, 3, 4).ints()).containsExactly(0, 0, 0, 0);
  }

  @Test
  void holdsMoreBuffersThanCanBeFenced() {
    String buffers =
        IntStream.rangeClosed(1, 2100)
            .mapToObj("{'op': 'buffer', 'id': %d, 'bytes': 8}"::formatted)
            .collect(Collectors.joining(","));

    assertThat(
            remote
                .run(
                    buffers
                        + ", {'op': 'write', 'buffer': 2100, 'bytes': 4}, {'op': 'read', 'buffer':"
                        + " 2100, 'bytes': 8}",
                    7)
                .ints())
        .containsExactly(7, 0);
  }

  @Test
  void fillsAndCopiesRangesAndRectangles() {
    Remote.Finished finished =
        remote.run(
            """
            {'op': 'buffer', 'id': 1, 'bytes': 36}, {'op': 'buffer', 'id': 2, 'bytes': 24},
            {'op': 'fill', 'buffer': 1, 'bytes': 36, 'pattern': '09000000'},
            {'op': 'writeRect', 'buffer': 1, 'offset': 16, 'rowPitch': 12, 'slicePitch': 36, 'region': [8, 2, 1], 'bytes': 16},
            {'op': 'copyRect', 'from': 1, 'fromOffset': 20, 'fromRowPitch': 12, 'fromSlicePitch': 36,
             'to': 2, 'toRowPitch': 8, 'toSlicePitch': 16, 'region': [4, 2, 1]},
            {'op': 'copy', 'from': 1, 'fromOffset': 12, 'to': 2, 'toOffset': 16, 'bytes': 8},
            {'op': 'read', 'buffer': 2, 'bytes': 24},
            {'op': 'readRect', 'buffer': 1, 'offset': 4, 'rowPitch': 12, 'slicePitch': 36, 'region': [4, 3, 1], 'bytes': 12}
            """,
            1,
            2,
            3,
            4);

    assertThat(finished.ints()).containsExactly(2, 0, 4, 0, 9, 1, 9, 1, 3);
  }

  @Test
  void keepsABufferForItsSubBuffer() {
    remote.kernel(1, Kernels.ADD);

    Remote.Finished finished =
        remote.run(
            """
            {'op': 'buffer', 'id': 3, 'bytes': 2048}, {'op': 'subBuffer', 'id': 4, 'buffer': 3, 'offset': 1024, 'bytes': 8},
            {'op': 'write', 'buffer': 3, 'offset': 1024, 'bytes': 8}, {'op': 'release', 'id': 3}, {'op': 'release', 'id': 1},
            {'op': 'buffer', 'id': 5, 'bytes': 2048},
            {'op': 'launch', 'kernel': 2, 'global': [2], 'args': [{'index': 0, 'memory': 4}, {'index': 1, 'value': '28000000'}]},
            {'op': 'read', 'buffer': 4, 'bytes': 8}
            """,
            1,
            2);

    assertThat(finished.ints()).containsExactly(41, 42);
    assertThat(CLIENT.get(remote.path).ok().get("memoryBytes").asLong()).isEqualTo(4096);
    remote.run("{'op': 'release', 'id': 4}");
    assertThat(CLIENT.get(remote.path).ok().get("memoryBytes").asLong()).isEqualTo(2048);
  }

  @Test
  void movesPixelsOfEveryImageType() {
    Map<Integer, String> sizes =
        Map.of(4340, "4, 1, 1", 4341, "2, 2, 1", 4337, "2, 2, 1", 4339, "2, 1, 2", 4338, "2, 1, 2");
    sizes.forEach(
        (type, size) -> {
          Remote.Finished finished =
              remote.run(
                  """
                  {'op': 'image', 'id': 1, 'type': TYPE, FORMAT, 'size': [SIZE]}, {'op': 'image', 'id': 2, 'type': TYPE, FORMAT, 'size': [SIZE]},
                  {'op': 'buffer', 'id': 3, 'bytes': 64},
                  {'op': 'writeImage', 'image': 1, 'origin': [1, 0, 0], 'region': [1, 1, 1], 'bytes': 16},
                  {'op': 'copyImage', 'from': 1, 'to': 2, 'region': [SIZE]},
                  {'op': 'fillImage', 'image': 2, 'region': [1, 1, 1], 'color': '05000000060000000700000008000000'},
                  {'op': 'copyImageToBuffer', 'image': 2, 'buffer': 3, 'region': [SIZE]},
                  {'op': 'copyBufferToImage', 'image': 1, 'buffer': 3, 'region': [SIZE]},
                  {'op': 'readImage', 'image': 1, 'region': [SIZE], 'bytes': 64},
                  {'op': 'release', 'id': 1}, {'op': 'release', 'id': 2}, {'op': 'release', 'id': 3}
                  """
                      .replace("TYPE", type.toString())
                      .replace("FORMAT", RGBA_UINT32)
                      .replace("SIZE", size),
                  1,
                  2,
                  3,
                  4);

          assertThat(finished.ints())
              .as("type %d", type)
              .containsExactly(5, 6, 7, 8, 1, 2, 3, 4, 0, 0, 0, 0, 0, 0, 0, 0);
        });
  }

  @Test
  void passesEveryKindOfArgument() {
    remote.kernel(
        1,
        """
        typedef struct { char tag; int add; } pair;
        kernel void all(read_only image2d_t plane, sampler_t how, read_only image1d_buffer_t line, local int* shared,
                        pair p, global int* none, global int* out) {
          shared[0] = read_imageui(plane, how, (int2)(5, 0)).y;
          out[0] = shared[0] + read_imageui(line, 0).w + p.add + (none == 0);
        }\
        """);

    Remote.Finished finished =
        remote.run(
            """
            {'op': 'image', 'id': 3, 'type': 4337, 'flags': 4, FORMAT, 'size': [1, 1, 1]},
            {'op': 'writeImage', 'image': 3, 'region': [1, 1, 1], 'bytes': 16},
            {'op': 'sampler', 'id': 4, 'addressing': 4401, 'filter': 4416},
            {'op': 'buffer', 'id': 5, 'bytes': 16}, {'op': 'write', 'buffer': 5, 'bytes': 16},
            {'op': 'image', 'id': 6, 'type': 4342, FORMAT, 'size': [1, 1, 1], 'buffer': 5}, {'op': 'buffer', 'id': 7, 'bytes': 4},
            {'op': 'launch', 'kernel': 2, 'global': [1], 'local': [1], 'args': [{'index': 0, 'memory': 3}, {'index': 1, 'sampler': 4},
              {'index': 2, 'memory': 6}, {'index': 3, 'local': 4}, {'index': 4, 'value': '000000000a000000'},
              {'index': 5, 'memory': 0}, {'index': 6, 'memory': 7}]},
            {'op': 'read', 'buffer': 7, 'bytes': 4}
            """
                .replace("FORMAT", RGBA_UINT32),
            0,
            1000,
            0,
            0,
            0,
            0,
            0,
            100);

    assertThat(finished.ints()).containsExactly(1111);
  }

  @Test
  void bringsPrintfAndTimes() {
    remote.kernel(1, "kernel void say() { printf(\"hello %d\\n\", 7); }");

    JsonNode json =
        remote
            .run(
                """
                {'op': 'buffer', 'id': 3, 'bytes': 4}, {'op': 'write', 'buffer': 3, 'bytes': 4, 'profile': true},
                {'op': 'launch', 'kernel': 2, 'global': [1]}, {'op': 'marker', 'profile': true}
                """,
                1)
            .json();

    assertThat(json.get("stdout").asString()).isEqualTo("hello 7\n");
    assertThat(json.get("times").valueStream().map(row -> row.get(0).asInt()))
        .containsExactly(1, 3);
    assertThat(json.at("/times/0").valueStream().skip(1).map(JsonNode::asLong).toList())
        .hasSize(4)
        .isSorted()
        .doesNotContain(0L);
    assertThat(json.at("/times/1/4").asLong()).isGreaterThan(json.at("/times/0/4").asLong());
  }

  @Test
  void refusesEachBadCommandWithItsCodeAndGoesOn() {
    remote.kernel(1, Kernels.ADD);
    remote.run(
        "{'op': 'buffer', 'id': 3, 'bytes': 16}, {'op': 'image', 'id': 4, 'type': 4337, "
            + RGBA_UINT32
            + ", 'size': [2, 2, 1]}");
    String cases =
        """
        -30 'buffer', 'id': 3, 'bytes': 4
        -61 'buffer', 'id': 9, 'bytes': 0
        -61 'buffer', 'id': 9, 'bytes': 9223372036854775807
        -30 'subBuffer', 'id': 9, 'buffer': 3, 'bytes': 17
        -10 'image', 'id': 9, 'type': 4337, 'order': 1, 'channelType': 2, 'size': [1, 1, 1]
        -40 'image', 'id': 9, 'type': 4337, FORMAT, 'size': [1, 1, 2]
        -30 'image', 'id': 9, 'type': 4342, FORMAT, 'size': [2, 1, 1], 'buffer': 3
        -44 'kernel', 'id': 9, 'program': 3, 'name': 'add'
        -46 'kernel', 'id': 9, 'program': 1, 'name': 'sub'
        -30 'release', 'id': 9
        -38 'read', 'buffer': 4, 'bytes': 4
        -30 'read', 'buffer': 3, 'offset': 13, 'bytes': 4
        -30 'read', 'buffer': 3, 'offset': 9223372036854775807, 'bytes': 4
        -30 'readRect', 'buffer': 3, 'rowPitch': 4, 'slicePitch': 4611686018427387904, 'region': [1, 1, 5], 'bytes': 5
        -30 'readRect', 'buffer': 3, 'rowPitch': 4, 'slicePitch': 16, 'region': [4, 4, 1], 'bytes': 4
        -30 'readImage', 'image': 4, 'origin': [0, 2, 0], 'region': [1, 1, 1], 'bytes': 16
        -30 'readImage', 'image': 4, 'region': [2, 2, 1], 'bytes': 16
        -30 'copyImageToBuffer', 'image': 4, 'buffer': 3, 'region': [2, 1, 1]
        -8 'copy', 'from': 3, 'to': 3, 'toOffset': 4, 'bytes': 8
        -30 'fill', 'buffer': 3, 'bytes': 20, 'pattern': '00'
        -48 'launch', 'kernel': 1, 'global': [1]
        -52 'launch', 'kernel': 2, 'global': [1]
        -49 'launch', 'kernel': 2, 'global': [1], 'args': [{'index': 2, 'memory': 3}]
        -50 'launch', 'kernel': 2, 'global': [1], 'args': [{'index': 0, 'value': '0100000000000000'}]
        -51 'launch', 'kernel': 2, 'global': [1], 'args': [{'index': 1, 'value': '01'}, {'index': 0, 'memory': 3}]
        -54 'launch', 'kernel': 2, 'global': [3], 'local': [2], 'args': [{'index': 1, 'value': '01000000'}]
        -54 'launch', 'kernel': 2, 'global': [3], 'local': [0]
        -63 'launch', 'kernel': 2, 'global': [4294967296, 4294967296]
        """
            .replace("FORMAT", RGBA_UINT32);
    var commands = new StringBuilder();
    var expected = new ArrayList<String>();
    cases
        .lines()
        .map(line -> line.split(" ", 2))
        .forEach(
            parts -> {
              commands.append("{'op': ").append(parts[1]).append("},");
              expected.add(expected.size() + ":" + parts[0]);
            });
    expected.add(expected.size() + 3 + ":-52");

    Remote.Finished finished =
        remote.run(
            commands
                + """
                {'op': 'launch', 'kernel': 2, 'global': [1]}, {'op': 'read', 'buffer': 3, 'bytes': 1},
                {'op': 'release', 'id': 3}, {'op': 'launch', 'kernel': 2, 'global': [1]}
                """);

    assertThat(finished.failures()).isEqualTo(expected);
    assertThat(finished.json().at("/failures/11/message").asString())
        .isEqualTo("A buffer of 16 bytes has no range of 4 bytes at 13");
    var zerosAndOne = new byte[54];
    zerosAndOne[53] = 1;
    assertThat(finished.data()).isEqualTo(ByteBuffer.wrap(zerosAndOne));
  }

  @Test
  void runsNoBatchTwice() {
    byte[] first = remote.next("{'op': 'buffer', 'id': 1, 'bytes': 4}");
    remote.post(first).expect(200);

    remote.post(first).problem(409, "out-of-sequence", "number 2, not 1");
    assertThat(remote.run("{'op': 'read', 'buffer': 1, 'bytes': 4}").ints()).containsExactly(0);
  }

  @Test
  void refusesAMalformedBatchWhole() {
    String buffer = "{'op': 'buffer', 'id': 1, 'bytes': 4}, ";

    remote.send(buffer + "{'op': 'jump'}").problem(400, "invalid-request", "Command 1", "'jump'");
    remote
        .send(buffer + "{'op': 'marker', 'id': 1}")
        .problem(400, "invalid-request", "'id' does not belong");
    remote.send(buffer + "{'op': 'release', 'id': -1}").problem(400, "invalid-request", "'id'");
    remote
        .send(buffer + "{'op': 'write', 'buffer': 1, 'bytes': 4}", new byte[3])
        .problem(400, "invalid-request", "write 4 bytes, but 3");
    remote
        .send(buffer + "{'op': 'read', 'buffer': 1, 'bytes': 9223372036854775807}")
        .problem(413, "too-large", "Split it");
    remote
        .send(buffer + "{'op': 'marker'},".repeat(16383) + "{'op': 'marker'}")
        .problem(413, "too-large", "16384 commands");
    remote.post(new byte[7]).problem(400, "invalid-request", "8 bytes");
    CLIENT.post("/v1/contexts", "{'version': 2}").problem(400, "invalid-request", "version 1");
    assertThat(remote.run("{'op': 'release', 'id': 1}").failures()).containsExactly("0:-30");
  }

  @Test
  void reservesWhatABatchHoldsAtItsPeak() {
    byte[] body =
        remote.next(
            """
            {'op': 'buffer', 'id': 1, 'bytes': 1000}, {'op': 'release', 'id': 1},
            {'op': 'buffer', 'id': 2, 'bytes': 900}, {'op': 'subBuffer', 'id': 3, 'buffer': 2, 'bytes': 4}, {'op': 'release', 'id': 2},
            {'op': 'image', 'id': 4, 'type': 4337, 'order': 4277, 'channelType': 4306, 'size': [10, 10, 1]}
            """);

    assertThat(Remote.finished(remote.post(body)).failures()).isEmpty();
    assertThat(Batch.parse(MemorySegment.ofArray(body), 0).demand.bytes()).isEqualTo(1300);
    assertThat(CLIENT.get(remote.path).ok().get("memoryBytes").asLong()).isEqualTo(1300);
  }
}
