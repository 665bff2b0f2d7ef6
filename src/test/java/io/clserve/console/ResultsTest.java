package io.clserve.console;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import io.clserve.testing.Tool;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The examples, their outputs, and what a user takes away. */
class ResultsTest {
  private static final String KEY = "the-key-of-the-console-test";
  private static final Pattern NUMBER = Pattern.compile("-?\\d[\\d.]*([eE][+-]?\\d+)?");

  @RegisterExtension final Console page = new Console();
  @TempDir Path folder;

  private static int[] pixels(byte[] png) throws IOException {
    BufferedImage image = ImageIO.read(new ByteArrayInputStream(png));
    return image.getRGB(0, 0, image.getWidth(), image.getHeight(), null, 0, image.getWidth());
  }

  @Test
  void aFirstVisitShowsTheMandelbrotSet() throws IOException {
    page.visit(Server.shared(), "/");

    assertThat(page.status()).startsWith("Ran on cpu-0");
    assertThat(page.find("#output-pixels canvas").getSize().width).isGreaterThan(400);
    int[] shown = pixels(page.download("PNG", folder.resolve("pixels.png")));
    String fields = "'global': [900, 600], 'args': [[-0.7, 0], 3.6, 200, {'shape': [600, 900, 4]}]";
    Client client = Server.shared().client().accept("image/png");
    assertThat(shown)
        .isEqualTo(pixels(client.run(Kernels.example("mandelbrot.cl"), fields).bytes()));
    // 0 and -1 are in the set, and 0.5 is not.
    int axis = 300 * 900;
    assertThat(List.of(shown[axis + 625], shown[axis + 375])).containsOnly(0xFF000000);
    assertThat(shown[axis + 750]).isNotEqualTo(0xFF000000);
  }

  @Test
  void eachExampleRunsWithOneClick() {
    page.open("My kernel");
    assertThat(page.values("y")).containsExactly("0", "1", "4", "9", "16", "25", "36", "49");

    page.perform("SAXPY");
    assertThat(page.values("y")).containsExactly("12", "24", "36");
    assertThat(page.find(".timing li.kernel").getText()).matches("kernel [\\d.]+ [µm]?s");

    page.perform("Reduction");
    assertThat(page.values("sums").stream().mapToInt(Integer::parseInt).sum()).isEqualTo(499_500);

    assertThat(page.perform("Graph search")).startsWith("Ran 4 rounds");
    assertThat(page.values("distance")).containsExactly("0", "1", "1", "2", "2", "3", "-1");

    page.perform("Heat");
    assertThat(page.find("#output-u .plot canvas").isDisplayed()).isTrue();
    page.click("Table");
    assertThat(page.values("u").stream().mapToDouble(Double::parseDouble).sum())
        .isBetween(99.99, 100.01);

    page.perform("N-body");
    assertThat(page.texts("#output-position [aria-pressed=true]")).containsExactly("Scatter");
    page.perform("Sort");
    assertThat(String.join(" ", page.values("keys"))).isEqualTo("3 4 5 8 9 9 15 26 31 35 97");

    page.perform("Linear system");
    assertThat(page.values("x")).containsExactly("1", "2", "3");

    assertThat(page.perform("Stencil")).startsWith("Ran 25 rounds");

    page.perform("Blur");
    assertThat(page.texts("#output-blurred header code")).containsExactly("uint8 [64, 96, 4]");
    page.perform("Matrix product");
    assertThat(page.texts("#output-c figcaption")).singleElement().asString().startsWith("Navy is");
  }

  @Test
  void eachExamplesCopiedCodeGivesThePagesValuesInAnEmptyFolder() throws Exception {
    page.open("Mandelbrot");
    page.fill("#arg-pixels", "zeros(60, 90, 4)");
    Path empty = Files.createDirectory(folder.resolve("empty"));

    for (String example : page.texts("#examples button")) {
      if (!page.perform(example).startsWith("Ran")) {
        page.run();
      }
      String output = page.find(".output h3").getText();
      Path file = Files.createTempDirectory(folder, "").resolve(output + ".csv");
      List<Float> shown = numbers(new String(page.download("CSV", file), UTF_8));

      String json =
          Client.JSON
              .readTree(page.runCopy("curl", empty, KEY))
              .at("/outputs/" + output + "/data")
              .toString();
      String printed = page.runCopy("Python", empty, KEY).lines().findFirst().orElseThrow();

      assertThat(numbers(json)).as(example).isNotEmpty().isEqualTo(shown);
      assertThat(numbers(printed)).as(example).isEqualTo(shown);
    }
    assertThat(empty).isEmptyDirectory();
  }

  private static List<Float> numbers(String text) {
    return NUMBER.matcher(text).results().map(number -> Float.valueOf(number.group())).toList();
  }

  @Test
  void aLongOutputIsPagedAndDownloadedWhole() throws Exception {
    page.open("My kernel");
    page.fill("[name=global]", "300");
    page.fill("#arg-x", "range(300)");
    page.fill("#arg-y", "zeros(150, 2)");
    page.run();

    page.fill(".pager input", "149");

    assertThat(page.values("y")).containsExactly("88804", "89401");
    String csv = new String(page.download("CSV", folder.resolve("y.csv")), UTF_8);
    assertThat(csv).hasLineCount(150).startsWith("0,1\n4,9\n").endsWith("88804,89401\n");
    page.download("npy", folder.resolve("y.npy"));
    String read = "import numpy; y = numpy.load('y.npy'); print(y.dtype, y.shape, y[149, 1])";
    assertThat(Tool.run(read, "env", "-C", folder.toString(), "python3"))
        .isEqualTo("float32 (150, 2) 89401.0\n");
  }

  @Test
  void copiedCodeRunsWithAwkwardTextAndFileNames() throws Exception {
    String name = "it's a; \"b\", $c.npy";
    Files.write(folder.resolve(name), Samples.npy("<i4", List.of(3), Samples.ints(5, 6, 7)));
    page.open("SAXPY");
    page.write(
        "/* it's $HOME `id` \"\"\" é\nJSON\n*/\n"
            + page.source().replace("  y[i]", "  if (i == 0) printf(\"a\\\\b\\n\");\n  y[i]"));
    page.fill("#arg-y", "range(3)");

    assertCopiesGive("[2.0,5.0,8.0]", "a\\\\b\\n");

    page.find("#file-x").sendKeys(folder.resolve(name).toString());

    assertCopiesGive("[10.0,13.0,16.0]", "a\\\\b\\n");
    assertThat(page.find("#snippet-files").getDomProperty("textContent")).endsWith("Save " + name);
  }

  private void assertCopiesGive(String... parts) throws IOException, InterruptedException {
    for (String language : List.of("curl", "Python")) {
      assertThat(page.runCopy(language, folder, KEY).replace(" ", "")).as(language).contains(parts);
    }
  }
}
