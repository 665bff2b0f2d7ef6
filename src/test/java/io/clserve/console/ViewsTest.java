package io.clserve.console;

import static io.clserve.console.Browser.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.WebElement;

/** Plots and pictures show what the data is. */
class ViewsTest {
  /** Notes the text that canvases are given, and whether it lies within them. */
  private static final String WATCH_LABELS =
      """
      const draw = CanvasRenderingContext2D.prototype.fillText;
      CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
        if (this.textAlign === "right") {
          (this.canvas.labels ??= new Map()).set(y, x < this.measureText(text).width ? "cut" : text);
        }
        draw.call(this, text, x, y);
      };
      """;

  @RegisterExtension final Console page = new Console();

  /** Runs a kernel that leaves y as it is typed here. */
  private void echo(String y) {
    page.fill("#arg-y", y);
    page.run();
  }

  private List<String> labelsOf(String y) {
    echo(y);
    WebElement canvas = page.find("#output-y canvas");
    eventually(
        () -> assertThat(page.script("return !!arguments[0].labels", canvas)).isEqualTo(true));
    Object labels = page.script("return [...arguments[0].labels.values()].join()", canvas);
    return List.of(labels.toString().split(","));
  }

  @Test
  void aPlotsLabelsAreWholeAndDifferAtAnyScale() {
    page.open("SAXPY");
    page.write("kernel void keep(global double* y) {}");
    page.fill("[name=global]", "1");
    // The run waits for the build, which replaces the form's rows.
    page.run();
    page.script(WATCH_LABELS);

    assertThat(labelsOf("range(100000000, 100000100)"))
        .containsSequence("100000000", "100000020", "100000040")
        .doesNotContain("cut")
        .doesNotHaveDuplicates();
    assertThat(labelsOf("range(0, 1e-28, 1e-30)")).containsSequence("0", "2e-29", "4e-29");
  }

  @Test
  void aPngHasItsPixelsWhateverTheirOpacityAndAFloatPictureSaysItsScale(@TempDir Path folder)
      throws IOException {
    page.open("SAXPY");
    page.write("kernel void keep(global uchar* y, global float* f) {}");
    page.fill("#arg-f", "[[[0, 100, 200], [250, 50, 0]]]");
    page.fill("[name=global]", "1");
    echo("[[[200, 100, 50, 10], [1, 2, 3, 0]]]");

    page.find("#output-f .tabs button:last-child").click();
    byte[] png = page.download("PNG", folder.resolve("y.png"));

    assertThat(ImageIO.read(new ByteArrayInputStream(png)).getRGB(0, 0, 2, 1, null, 0, 2))
        .containsExactly(0x0AC86432, 0x00010203);
    assertThat(page.texts("#output-f figcaption")).containsExactly("Black is 0, and white is 255.");
    assertThat(
            page.script(
                "return arguments[0].getContext('2d').getImageData(0, 0, 1, 1).data.join()",
                page.find("#output-f canvas")))
        .isEqualTo("0,100,200,255");
  }
}
