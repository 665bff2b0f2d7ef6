package io.clserve.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import javax.imageio.ImageIO;
import tools.jackson.databind.JsonNode;

/** Builds and reads the binary formats, independently of the product's own code. */
public final class Samples {
  public static final String SAFETENSORS = "application/x-safetensors";

  /** A tensor for a safetensors file. */
  public record Tensor(String name, String dtype, List<? extends Number> shape, ByteBuffer data) {}

  private Samples() {}

  public static ByteBuffer buffer(int bytes) {
    return ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  public static byte[] ints(int... values) {
    ByteBuffer bytes = buffer(4 * values.length);
    bytes.asIntBuffer().put(values);
    return bytes.array();
  }

  public static int[] ints(byte[] bytes) {
    var values = new int[bytes.length / 4];
    ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).asIntBuffer().get(values);
    return values;
  }

  public static String base64(byte[] bytes) {
    return Base64.getEncoder().encodeToString(bytes);
  }

  public static byte[] safetensors(String request, Tensor... tensors) {
    var header =
        new LinkedHashMap<String, Object>(Map.of("__metadata__", Map.of("request", request)));
    var data = new ByteArrayOutputStream();
    for (Tensor tensor : tensors) {
      header.put(
          tensor.name,
          Map.of(
              "dtype",
              tensor.dtype,
              "shape",
              tensor.shape,
              "data_offsets",
              List.of(data.size(), data.size() + tensor.data.capacity())));
      data.writeBytes(tensor.data.array());
    }
    return safetensors(Client.JSON.writeValueAsString(header), data.toByteArray());
  }

  public static byte[] safetensors(String header, byte[] data) {
    byte[] text = header.getBytes(UTF_8);
    return buffer(8 + text.length + data.length).putLong(text.length).put(text).put(data).array();
  }

  public static JsonNode safetensorsHeader(byte[] file) {
    return Client.JSON.readTree(file, 8, ints(file)[0]);
  }

  public static byte[] safetensorsData(byte[] file) {
    return Arrays.copyOfRange(file, 8 + ints(file)[0], file.length);
  }

  /** The descr is a code such as {@code <f4}, or a list of fields as Python writes it. */
  public static byte[] npy(String descr, List<? extends Number> shape, byte[] data) {
    byte[] header =
        "{'descr': %s, 'fortran_order': False, 'shape': (%s), }\n"
            .formatted(
                descr.startsWith("[") ? descr : "'" + descr + "'",
                shape.stream().map(axis -> axis + ",").collect(joining()))
            .getBytes(US_ASCII);
    return buffer(10 + header.length + data.length)
        .put("\u0093NUMPY\1\0".getBytes(ISO_8859_1))
        .putShort((short) header.length)
        .put(header)
        .put(data)
        .array();
  }

  public static byte[] npyData(byte[] file) {
    return Arrays.copyOfRange(file, 10 + (file[8] & 255) + 256 * (file[9] & 255), file.length);
  }

  public static byte[] png(int type, int width, int height, int... samples) throws IOException {
    var image = new BufferedImage(width, height, type);
    image.getRaster().setPixels(0, 0, width, height, samples);
    var file = new ByteArrayOutputStream();
    ImageIO.write(image, "png", file);
    return file.toByteArray();
  }
}
