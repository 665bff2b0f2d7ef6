package io.clserve.server.web;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Form;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;
import tools.jackson.databind.JsonNode;

/** Random types, widths, shapes and encodings come back through a copying kernel as they went. */
class RoundTripProperties {
  private record Type(String cl, String dtype, char kind, int bytes) {}

  private static final List<Type> TYPES =
      List.of(
          new Type("char", "int8", 'i', 1),
          new Type("uchar", "uint8", 'u', 1),
          new Type("short", "int16", 'i', 2),
          new Type("ushort", "uint16", 'u', 2),
          new Type("int", "int32", 'i', 4),
          new Type("uint", "uint32", 'u', 4),
          new Type("long", "int64", 'i', 8),
          new Type("ulong", "uint64", 'u', 8),
          new Type("float", "float32", 'f', 4),
          new Type("double", "float64", 'f', 8));
  private static final List<String> WIDTHS = List.of("", "2", "3", "4", "8", "16");
  private static final String SOURCE =
      TYPES.stream()
          .flatMap(type -> WIDTHS.stream().map(width -> type.cl + width))
          .map(
              type ->
                  "kernel void copy_%s(global const %<s* from, global %<s* to) { to[get_global_id(0)] = from[get_global_id(0)]; }\n"
                      .formatted(type))
          .collect(joining());

  private final Client client = Server.shared().client();

  @Property(tries = 120, seed = "20261225", shrinking = ShrinkingMode.OFF)
  void valuesComeBackAsTheyWent(@ForAll long seed) {
    var random = new Random(seed);
    Type type = TYPES.get(random.nextInt(TYPES.size()));
    String suffix = WIDTHS.get(random.nextInt(WIDTHS.size()));
    int width = suffix.isEmpty() ? 1 : Integer.parseInt(suffix);
    List<Integer> shape =
        List.of(
                List.of(6 * width),
                List.of(6, width),
                List.of(2, 3, width),
                List.of(1, 3, 2 * width))
            .get(random.nextInt(4));
    ByteBuffer data = Samples.buffer(6 * width * type.bytes);
    random.nextBytes(data.array());
    List<String> texts =
        IntStream.range(0, 6 * width).mapToObj(index -> text(type, data, index)).toList();
    String fields =
        "'kernel': 'copy_%s%s', 'global': 6, 'encoding': '%s', 'args': {'to': {'shape': %s}"
            .formatted(type.cl, suffix, random.nextBoolean() ? "flat" : "nested", shape);
    String accept =
        List.of("application/json", Samples.SAFETENSORS, "application/x-npy")
            .get(random.nextInt(3));
    Client asking = client.accept(accept);

    Answer answer =
        switch (random.nextInt(4)) {
          case 0 -> asking.run(SOURCE, fields + ", 'from': " + texts + "}");
          case 1 ->
              asking.run(
                  SOURCE,
                  fields
                      + ", 'from': {'base64': '%s', 'dtype': '%s', 'shape': %s}}"
                          .formatted(Samples.base64(data.array()), type.dtype, shape));
          case 2 ->
              asking.post(
                  "/v1/executions",
                  Samples.SAFETENSORS,
                  Samples.safetensors(
                      Client.request(SOURCE, fields + "}"),
                      new Samples.Tensor(
                          "from",
                          Character.toUpperCase(type.kind) + "" + 8 * type.bytes,
                          shape,
                          data)));
          default ->
              asking.run(
                  new Form()
                      .field("request", Client.request(SOURCE, fields + "}"))
                      .file(
                          "arg.from",
                          "from.npy",
                          Samples.npy("<" + type.kind + type.bytes, shape, data.array())));
        };

    if (accept.endsWith("json")) {
      JsonNode output = answer.ok().at("/outputs/to");
      assertThat(output.get("shape").valueStream().map(JsonNode::asInt))
          .containsExactlyElementsOf(shape);
      assertThat(
              Answer.flatten(output.get("data"))
                  .map(
                      value ->
                          type.dtype.equals("float32")
                              ? Float.toString(Float.parseFloat(value.asString()))
                              : value.asString()))
          .containsExactlyElementsOf(texts);
    } else {
      byte[] file = answer.expect(200).bytes();
      ByteBuffer got =
          ByteBuffer.wrap(
                  accept.endsWith("npy") ? Samples.npyData(file) : Samples.safetensorsData(file))
              .order(ByteOrder.LITTLE_ENDIAN);
      assertThat(
              IntStream.range(0, got.capacity() / type.bytes)
                  .mapToObj(index -> text(type, got, index)))
          .containsExactlyElementsOf(texts);
    }
  }

  @Property(tries = 20, seed = "7", shrinking = ShrinkingMode.OFF)
  void aBase64OutputCanBeSentBackAsAnInput(@ForAll long seed) {
    var random = new Random(seed);
    int width = 2 + random.nextInt(3);
    List<Integer> values = random.ints(6L * width).boxed().toList();
    String fields =
        "'kernel': 'copy_int%d', 'global': 6, 'encoding': '%s', 'args': [%s, {'length': 6}]";

    JsonNode output =
        client.run(SOURCE, fields.formatted(width, "base64", values)).ok().at("/outputs/to");

    assertThat(client.run(SOURCE, fields.formatted(width, "flat", output)).data("to"))
        .isEqualTo(values.toString().replace(" ", ""));
  }

  private static String text(Type type, ByteBuffer data, int index) {
    if (type.kind == 'f') {
      return type.bytes == 4
          ? Float.toString(data.getFloat(4 * index))
          : Double.toString(data.getDouble(8 * index));
    }
    var bigEndian = new byte[type.bytes];
    for (int i = 0; i < type.bytes; i++) {
      bigEndian[i] = data.get((index + 1) * type.bytes - 1 - i);
    }
    return (type.kind == 'i' ? new BigInteger(bigEndian) : new BigInteger(1, bigEndian)).toString();
  }
}
