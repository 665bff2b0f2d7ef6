package io.clserve.server.web;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Form;
import io.clserve.testing.Kernels;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.awt.color.ColorSpace;
import java.awt.color.ICC_Profile;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.DeflaterOutputStream;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PicturesTest {
  private static final String SOURCE =
      """
      typedef struct { float r, g, b, a; } Pixel;
      kernel void bytes(global uchar* v) {}
      kernel void colours(global uchar4* v) {}
      kernel void pixels(global Pixel* v) {}
      kernel void volume(read_only image3d_t v, global float4* o) { o[0] = read_imagef(v, (int4)(1, 0, 0, 0)); }
      kernel void image(read_only image2d_t v, global float4* o) { o[0] = read_imagef(v, (int2)(1, 0)); }
      """;

  private final Client client = Server.shared().client();

  private Answer run(String kernel, byte[] file, String args) {
    return client.run(
        new Form()
            .field("source", SOURCE)
            .field("kernel", kernel)
            .field("global", "1")
            .field("args", args.replace('\'', '"'))
            .file("arg.v", "picture", file));
  }

  private double[] pixel(byte[] file, String settings) {
    return run("image", file, "{'v': %s, 'o': {'length': 1}}".formatted(settings)).numbers("o");
  }

  private static byte[] grey() throws IOException {
    return Samples.png(BufferedImage.TYPE_BYTE_GRAY, 3, 2, 1, 51, 3, 4, 5, 6);
  }

  private static byte[] exif(int orientation, ByteOrder order) {
    return ByteBuffer.allocate(26)
        .order(order)
        .put((order == ByteOrder.BIG_ENDIAN ? "MM" : "II").getBytes(US_ASCII))
        .putShort((short) 42)
        .putInt(8)
        .putShort((short) 1)
        .putShort((short) 0x112)
        .putShort((short) 3)
        .putInt(1)
        .putShort((short) orientation)
        .array();
  }

  private static byte[] inserted(byte[] file, int at, ByteBuffer part) {
    return ByteBuffer.allocate(file.length + part.capacity())
        .put(file, 0, at)
        .put(part.array())
        .put(file, at, file.length - at)
        .array();
  }

  private static byte[] pngWith(String type, byte[] data) throws IOException {
    var chunk =
        ByteBuffer.allocate(12 + data.length)
            .putInt(data.length)
            .put(type.getBytes(US_ASCII))
            .put(data);
    var checksum = new CRC32();
    checksum.update(chunk.array(), 4, 4 + data.length);
    return inserted(grey(), 33, chunk.putInt((int) checksum.getValue()));
  }

  private static byte[] pngWithProfile(int colourSpace) throws IOException {
    var chunk = new ByteArrayOutputStream();
    chunk.write("icc\0\0".getBytes(US_ASCII));
    try (var deflated = new DeflaterOutputStream(chunk)) {
      deflated.write(ICC_Profile.getInstance(colourSpace).getData());
    }
    return pngWith("iCCP", chunk.toByteArray());
  }

  private static byte[] pngWithGamma(int reciprocal) throws IOException {
    return pngWith("gAMA", ByteBuffer.allocate(4).putInt(reciprocal).array());
  }

  @Test
  void aGreyPictureStaysGreyInTheBlurExample() throws IOException {
    Answer answer =
        client.run(
            new Form()
                .field("source", Kernels.example("blur.cl"))
                .field("global", "2,1")
                .file(
                    "arg.picture",
                    "grey.png",
                    Samples.png(BufferedImage.TYPE_BYTE_GRAY, 2, 1, 10, 200))
                .field("arg.blurred", "{\"shape\": [1, 2, 4]}")
                .field("arg.radius", "0"));

    assertThat(answer.data("blurred")).isEqualTo("[[[10,10,10,255],[200,200,200,255]]]");
  }

  @Test
  void oneChannelIsKeptWhenItIsAskedFor() throws IOException {
    double[] asShown = {0.2, 0.2, 0.2, 1};
    double[] oneChannel = {0.2, 0, 0, 1};

    assertThat(pixel(grey(), "{'order': 'RGBA'}")).containsExactly(asShown, within(1e-6));
    assertThat(pixel(grey(), "{'shape': [2, 3, 4]}")).containsExactly(asShown, within(1e-6));
    assertThat(pixel(grey(), "{'order': 'R'}")).containsExactly(oneChannel, within(1e-6));
    assertThat(pixel(grey(), "{'shape': [2, 3]}")).containsExactly(oneChannel, within(1e-6));
  }

  @Test
  void greyAndAlphaStayTwoChannelsWhenTheShapeHasTwo() throws IOException {
    // PoCL has no images of two channels, and so names the format that was chosen.
    run(
            "image",
            pngWith("tRNS", new byte[] {0, 51}),
            "{'v': {'shape': [2, 3, 2]}, 'o': {'length': 1}}")
        .badArgument("v", "format RG UNORM_INT8");
  }

  @Test
  void aRefusalSpeaksOfThePictureAsItIsStored() throws IOException {
    run("image", grey(), "{'v': {'shape': [2, 3, 2]}, 'o': {'length': 1}}")
        .badArgument("v", "has 6 values");
    run("colours", Samples.png(BufferedImage.TYPE_USHORT_GRAY, 1, 1, 7), "{}")
        .badArgument("v", "16 bits a channel");
  }

  @Test
  void aBufferOfColoursTakesGrey() throws IOException {
    byte[] file = Samples.png(BufferedImage.TYPE_BYTE_GRAY, 1, 1, 7);

    assertThat(run("colours", file, "{}").data("v")).isEqualTo("[[[7,7,7,255]]]");
    assertThat(run("pixels", file, "{}").data("v")).isEqualTo("[[[7.0,7.0,7.0,255.0]]]");
    assertThat(run("bytes", file, "{}").data("v")).isEqualTo("[[[7]]]");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1 | 2 | 1 51 3 4 5 6
          2 | 2 | 3 51 1 6 5 4
          3 | 2 | 6 5 4 3 51 1
          4 | 2 | 4 5 6 1 51 3
          5 | 3 | 1 4 51 5 3 6
          6 | 3 | 4 1 5 51 6 3
          7 | 3 | 6 3 5 51 4 1
          8 | 3 | 3 6 51 5 1 4
          9 | 2 | 1 51 3 4 5 6
          """)
  void exifTurnsAPicture(int orientation, int height, String samples) throws IOException {
    Answer answer = run("bytes", pngWith("eXIf", exif(orientation, ByteOrder.LITTLE_ENDIAN)), "{}");

    assertThat(answer.numbers("v"))
        .containsExactly(Stream.of(samples.split(" ")).mapToDouble(Double::parseDouble).toArray());
    assertThat(answer.ok().at("/outputs/v/shape/0").asInt()).isEqualTo(height);
  }

  @Test
  void aJpegIsTurnedAndItsStoredShapeIsRefused() throws IOException {
    var image = new BufferedImage(16, 8, BufferedImage.TYPE_BYTE_GRAY);
    image.getRaster().setPixels(0, 0, 8, 8, IntStream.generate(() -> 200).limit(64).toArray());
    var jpeg = new ByteArrayOutputStream();
    ImageIO.write(image, "jpeg", jpeg);
    var segment =
        ByteBuffer.allocate(36)
            .putShort((short) 0xffe1)
            .putShort((short) 34)
            .put("Exif\0\0".getBytes(US_ASCII))
            .put(exif(6, ByteOrder.BIG_ENDIAN));
    byte[] file = inserted(jpeg.toByteArray(), 20, segment);

    Answer answer = run("bytes", file, "{}");

    assertThat(answer.ok().at("/outputs/v/shape").toString()).isEqualTo("[16,8,1]");
    assertThat(Arrays.copyOf(answer.numbers("v"), 64)).containsOnly(200);
    run("bytes", file, "{'v': {'shape': [8, 16]}}").badArgument("v", "EXIF", "[16, 8, 1]");
  }

  @Test
  void coloursThatAViewerWouldChangeGetAWarning() throws IOException {
    assertThat(run("bytes", pngWithGamma(100_000), "{}").warnings())
        .singleElement()
        .asString()
        .contains("'v'", "gamma of 1.0");
    assertThat(run("bytes", pngWithProfile(ColorSpace.CS_GRAY), "{}").warnings())
        .singleElement()
        .asString()
        .contains("colour profile");
    assertThat(run("bytes", pngWithGamma(45_455), "{}").warnings()).isEmpty();
    assertThat(run("bytes", pngWithProfile(ColorSpace.CS_sRGB), "{}").warnings()).isEmpty();
  }

  @Test
  void aPictureIsNoVolumeUnlessItsShapeSaysHow() throws IOException {
    run("volume", grey(), "{'o': {'length': 1}}").badArgument("v", "image2d_t", "'shape'");
    assertThat(
            run("volume", grey(), "{'v': {'shape': [2, 1, 3, 4]}, 'o': {'length': 1}}")
                .numbers("o"))
        .containsExactly(new double[] {0.2, 0.2, 0.2, 1}, within(1e-6));
  }

  @Test
  void damagedExifDataIsPassedOver() throws IOException {
    byte[] cut = Arrays.copyOf(exif(6, ByteOrder.BIG_ENDIAN), 12);

    assertThat(run("bytes", pngWith("eXIf", cut), "{}").numbers("v"))
        .containsExactly(1, 51, 3, 4, 5, 6);
  }
}
