package io.clserve.console;

import static org.assertj.core.api.Assertions.assertThat;

import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The values that users type, and the sizes that follow them. */
class DataTest {
  @RegisterExtension final Console page = new Console();

  @Test
  void aDroppedPictureShowsItsShapeAndIsBlurredWhole(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("large.png");
    ImageIO.write(new BufferedImage(400, 300, BufferedImage.TYPE_INT_RGB), "png", file.toFile());
    page.open("Blur");

    page.attach(file, "picture");
    page.run();

    assertThat(page.texts(".argument small, #output-blurred header code"))
        .containsExactly("uint8 [300, 400, 4]", "", "uint8 [300, 400, 4]");
  }

  @Test
  void aSizeThatDisagreesWithTheDataGetsAWarning() {
    page.open("My kernel");
    page.fill("#arg-y", "zeros(16)");

    page.fill("[name=global]", "16");
    page.perform("Run");
    assertThat(page.result()).contains("Global size is 16, but x has 8 elements", "garbage");

    page.fill("#arg-x", "range(32)");
    page.run();
    assertThat(page.result()).contains("x has 32 elements", "only a part");

    page.perform("Reduction");
    page.fill("#arg-x", "ones(5000)");
    page.run();
    assertThat(page.values("sums").stream().mapToInt(Integer::parseInt).sum()).isEqualTo(5000);
    assertThat(page.texts("#result .notice")).isEmpty();
  }

  @Test
  void aNewKernelsSizesFollowItsFirstInput() {
    page.open("My kernel");

    page.write(
        "kernel void add(global const int* a, global const int* b, global int* c, int n) {"
            + " int i = get_global_id(0); if (i < n) c[i] = a[i] + b[i]; }");
    page.fill("#arg-a", "10, 20, 30");
    page.run();

    assertThat(page.values("c")).containsExactly("10", "21", "32");
  }

  @Test
  void valuesAreReadAsNumPyAndCWriteThem() {
    page.open("SAXPY");
    page.fill("#arg-a", "1");
    page.fill("#arg-y", "zeros(len(x))");

    Map.of(
            "range(0, 3)", "0 1 2",
            "range(1, 4)", "1 2 3",
            "np.arange(1, 0, -0.375)", "1 0.625 0.25",
            "range(3).reshape(1, -1)", "0 1 2",
            "ones(3)", "1 1 1",
            "[1 2 3]", "1 2 3",
            "array([[1., 2., 3.]], dtype=float32)", "1 2 3",
            "{0x10, 2.5f, -1,}", "16 2.5 -1",
            "nan inf -inf", "NaN Infinity -Infinity")
        .forEach(
            (typed, values) -> {
              page.fill("#arg-x", typed);
              page.run();
              assertThat(String.join(" ", page.values("y"))).as(typed).isEqualTo(values);
            });
    for (String typed :
        List.of("range(4, 4)", "eye(3)", "ones(3) * 2", "[1, 2", "1,,2", "{\"a\": 1, \"a\": 2}")) {
      page.fill("#arg-x", typed);
      assertThat(page.perform("Run")).as(typed).isEqualTo("invalid-input");
      assertThat(page.blamed()).isEqualTo("arg-x");
    }
  }

  @Test
  void aPipelinesRandomValuesSuitTheTypeOfTheirBuffer() {
    page.open("Graph search");
    page.fill(
        "[name=pipeline]",
        """
        {"buffers": {"level": "random(4)"}, "steps": [{"for": "t", "to": 1, "steps": [
          {"kernel": "advance", "global": 1, "args": [{"buffer": "level"}]}]}]}\
        """);

    page.run();

    assertThat(page.values("level"))
        .hasSize(4)
        .doesNotHaveDuplicates()
        .allMatch(v -> v.matches("\\d+"));
  }
}
