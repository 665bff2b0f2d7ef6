package io.clserve.server.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Form;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ImagesTest {
  private static final String READ =
      "kernel void k(read_only image2d_t image, sampler_t s, float2 at, global float4* o) { o[0] ="
          + " read_imagef(image, s, at); }";

  private final Client client = Server.shared().client();

  private Answer read(String image, String sampler, String at) {
    return client.run(
        READ, "'global': 1, 'args': [%s, %s, %s, {'length': 1}]".formatted(image, sampler, at));
  }

  private Answer read(byte[] file) {
    return client.run(
        new Form()
            .field("source", READ)
            .field("global", "1")
            .file("arg.image", "any name", file)
            .field("arg.s", "{}")
            .field("arg.at", "[1, 0]")
            .field("arg.o", "{\"length\": 1}"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          [[[1, 2, 3, 4], [5, 6, 7, 8]]]                                        | [[5.0,6.0,7.0,8.0]]
          [[[1, 2, 3], [5, 6, 7]]]                                              | [[5.0,6.0,7.0,1.0]]
          [[1, 2]]                                                              | [[2.0,0.0,0.0,1.0]]
          {'data': [[[0, 0, 0], [255, 0, 255]]], 'dtype': 'uint8'}              | [[1.0,0.0,1.0,1.0]]
          {'data': [[[0, 0, 0, 0], [255, 0, 0, 0]]], 'order': 'BGRA', 'channelType': 'UNORM_INT8'} | [[0.0,0.0,1.0,0.0]]
          {'shape': [1, 2, 4]}                                                  | [[0.0,0.0,0.0,0.0]]
          {'shape': [1, 2, 4], 'base64': 'AAAAAP8AAP8='}                        | [[1.0,0.0,0.0,1.0]]
          """)
  void theDataGivesTheFormat(String image, String pixel) {
    assertThat(read(image, "{}", "[1, 0]").data("o")).isEqualTo(pixel);
  }

  @Test
  void picturesBecomeImages() throws IOException {
    assertThat(
            read(Samples.png(BufferedImage.TYPE_INT_RGB, 2, 1, 0, 0, 0, 255, 0, 51)).numbers("o"))
        .containsExactly(new double[] {1, 0, 0.2, 1}, within(1e-6));
    assertThat(read(Samples.png(BufferedImage.TYPE_USHORT_GRAY, 2, 1, 0, 13107)).numbers("o"))
        .containsExactly(new double[] {0.2, 0.2, 0.2, 1}, within(1e-6));
  }

  @Test
  void samplersDoWhatTheySay() {
    String image = "[[[0, 0, 0, 0], [8, 8, 8, 8]]]";

    assertThat(read(image, "{}", "[5, 0]").numbers("o")).containsOnly(8);
    assertThat(read(image, "{'addressing': 'clamp'}", "[5, 0]").numbers("o")).containsOnly(0);
    assertThat(read(image, "{'filter': 'linear'}", "[0.75, 0.5]").numbers("o")).containsOnly(2);
    assertThat(
            read(image, "{'normalized': true, 'addressing': 'repeat'}", "[1.25, 0]").numbers("o"))
        .containsOnly(0);
    read(image, "{'addressing': 'repeat'}", "[0, 0]").badArgument("s", "normalized");
    read(image, "{'filter': 'lineal'}", "[0, 0]").badArgument("s", "LINEAR");
    read(image, "3", "[0, 0]").badArgument("s", "sampler");
  }

  @Test
  void writesAnIntegerVolumeAndWarnsOfTheWrongAccessor() {
    String source =
        """
        #pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
        kernel void k(write_only image3d_t o) { write_imageui(o, (int4)(2, 0, 1, 0), (uint4)(1, 2, 3, 4)); }\
        """;

    Answer answer =
        client.run(
            source,
            "'global': 1, 'args': [{'shape': [2, 1, 3, 4], 'channelType': 'UNSIGNED_INT8'}]");

    assertThat(answer.data("o"))
        .isEqualTo("[[[[0,0,0,0],[0,0,0,0],[0,0,0,0]]],[[[0,0,0,0],[0,0,0,0],[1,2,3,4]]]]");
    assertThat(answer.warnings()).isEmpty();
    assertThat(client.run(source, "'global': 0, 'args': [{'shape': [2, 1, 3, 4]}]").warnings())
        .singleElement()
        .asString()
        .contains("write_imagef", "channelType");
  }

  @Test
  void refusesImagesThatTheDeviceCannotHave() {
    read("[1, 2]", "{}", "[0, 0]").badArgument("image", "[height, width, channels]", "[2]");
    read("{'shape': [1, 1000000]}", "{}", "[0, 0]").badArgument("image", "1000000", "width");
    read("{'shape': [1, 1, 2], 'order': 'RGBA'}", "{}", "[0, 0]").badArgument("image", "2 channel");
    read("{'shape': [1, 1, 3], 'order': 'RGB'}", "{}", "[0, 0]")
        .badArgument("image", "RGB UNORM_INT8", "RGBA FLOAT");
    client
        .run("kernel void k(read_only image1d_buffer_t b) {}", "'global': 1, 'args': [[1]]")
        .badArgument("b", "image1d_buffer_t");
  }

  @Test
  void aPictureInABufferIsItsPixels() throws IOException {
    byte[] rgb = Samples.png(BufferedImage.TYPE_INT_RGB, 2, 1, 1, 2, 3, 4, 5, 6);
    Function<String, Answer> as =
        type ->
            client.run(
                new Form()
                    .field("source", "kernel void k(global " + type + "* v) {}")
                    .field("global", "1")
                    .file("arg.v", "v.png", rgb));

    assertThat(as.apply("uchar").data("v")).isEqualTo("[[[1,2,3],[4,5,6]]]");
    assertThat(as.apply("uchar3").data("v")).isEqualTo("[[[1,2,3],[4,5,6]]]");
    assertThat(as.apply("uchar4").data("v")).isEqualTo("[[[1,2,3,255],[4,5,6,255]]]");
    as.apply("uchar2").badArgument("v", "3 channel");
  }

  @Test
  void aPicturesSizeIsCheckedBeforeItIsDecoded() throws IOException {
    byte[] file = Samples.png(BufferedImage.TYPE_INT_RGB, 1, 1, 0, 0, 0);
    ByteBuffer.wrap(file).putInt(16, 20_000).putInt(20, 20_000);

    read(file).problem(413, "too-large", "20000", "picture-size");
  }

  @Test
  void typedefsThatPoclCannotPassAreRefused() {
    String fields = "'global': 1, 'args': [[[7]], {}, 0, [0]]";

    client
        .run("typedef image2d_t Input; " + READ.replace("read_only image2d_t", "Input"), fields)
        .badArgument("image", "'Input'", "Write image2d_t");
    client
        .run("typedef sampler_t Way; " + READ.replace("sampler_t", "Way"), fields)
        .badArgument("s", "'Way'", "Write sampler_t");
  }

  @Test
  void anOrderThatSwapsAPicturesColoursGetsAWarning() throws IOException {
    Answer answer =
        client.run(
            new Form()
                .field("source", READ)
                .field("global", "1")
                .field(
                    "args",
                    "{\"image\": {\"order\": \"BGRA\"}, \"s\": {}, \"at\": [0, 0], \"o\":"
                        + " {\"length\": 1}}")
                .file(
                    "arg.image",
                    "red.png",
                    Samples.png(BufferedImage.TYPE_INT_RGB, 1, 1, 255, 0, 0)));

    assertThat(answer.numbers("o")).containsExactly(0, 0, 1, 1);
    assertThat(answer.warnings()).singleElement().asString().contains("BGRA swaps");
  }
}
