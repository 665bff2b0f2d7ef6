package io.clserve.console;

import static io.clserve.console.Browser.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Kernels;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;

/** The editor and the form. */
class EditingTest {
  private static final String MARKUP = "<img src=x onerror=alert(1)><b id=made>&amp;</b>";

  @RegisterExtension final Console page = new Console();

  @Test
  void anErrorShowsOnItsLineWhileTypingAndGoesWhenFixed() {
    page.open("SAXPY");
    String source = page.source();
    assertThat(page.texts(".ace_modifier")).contains("kernel", "global");

    page.write(source.replace("a * x", "alpha * x"));

    page.assertMarked("4");
    assertThat(page.find("#messages").getText()).contains("line 4", "alpha");
    assertThat(page.perform("Run")).isEqualTo("build-failed");

    page.click("line 4");
    page.press("float alpha = 10;");

    page.assertMarked();
    page.run();
    assertThat(page.values("y")).containsExactly("20", "40", "60");
  }

  @Test
  void markupInPrintfTextAndInABuildLogStaysText() {
    page.open("SAXPY");
    page.fill("[name=global]", "1");

    page.write("kernel void say() { printf(\"%s\"); }".formatted(MARKUP));
    page.run();

    assertThat(page.texts("#result pre")).containsExactly(MARKUP);
    assertThat(page.texts("#made, img[src=x]")).isEmpty();

    page.write("#error " + MARKUP);
    assertThat(page.perform("Run")).isEqualTo("build-failed");
    page.assertMarked("1");
    page.find(".ace_gutter-cell.ace_error").click();

    for (String place : List.of("#result pre", "#result .notice", "#messages", ".ace_tooltip")) {
      eventually(() -> assertThat(String.join("", page.texts(place))).as(place).contains(MARKUP));
    }
    assertThat(page.texts("#made, img[src=x]")).isEmpty();
  }

  @Test
  void theFormFollowsTheSignatureAndKeepsValuesExact() {
    page.open("SAXPY");

    page.write(
        "kernel void put(long big, float2 pair, global long* l, global float* f) {"
            + " l[0] = big + 1; f[0] = pair.x; f[1] = pair.y; f[2] = 1 / f[2]; }");
    page.fill("#arg-big", "9007199254740992");
    assertThat(page.texts(".argument code"))
        .containsExactly("long", "float2", "global long*", "global float*");
    page.fill("[name=global]", "1");
    page.fill("#arg-pair", "(0.1f; NaN)");
    page.fill("#arg-l", "zeros(1)");
    page.fill("#arg-f", "0 0 -0");
    page.run();

    assertThat(page.values("l")).containsExactly("9007199254740993");
    assertThat(page.values("f")).containsExactly("0.1", "NaN", "-Infinity");

    page.fill("#arg-big", "1.5");

    assertThat(page.perform("Run")).isEqualTo("invalid-argument");
    assertThat(page.find("#result").getText()).contains("'big'", "1.5");
    assertThat(page.find("#setup [aria-invalid=true]").getDomAttribute("id")).isEqualTo("arg-big");
  }

  @Test
  void droppedFilesAndEditsSurviveAReloadUntilDiscarded(@TempDir Path folder) throws IOException {
    String source = Kernels.example("saxpy.cl").replace("+=", "-=");
    Path kernel =
        Files.writeString(folder.resolve("k.cl"), "\uFEFF" + source.replace("\n", "\r\n"));
    Path x =
        Files.write(folder.resolve("x.npy"), Samples.npy("<i4", List.of(3), Samples.ints(5, 6, 7)));
    page.open("SAXPY");

    page.drop(x, "#arg-x");
    page.drop(kernel, "#editor");
    eventually(() -> assertThat(page.source()).isEqualToNormalizingNewlines(source));
    page.fill("#arg-a", "3");
    // This read waits for the file to be written.
    page.script(
        "return import('/console/drafts.js').then(m => m.loadDraft('SAXPY')).then(d =>"
            + " d.files.size)");
    page.driver().navigate().refresh();

    assertThat(page.find(".attached").getText()).startsWith("x.npy");
    page.run();
    assertThat(page.values("y")).containsExactly("-5", "2", "9");

    page.click("Discard my changes");
    page.driver().switchTo().alert().accept();

    eventually(() -> assertThat(page.values("y")).containsExactly("12", "24", "36"));
  }

  @Test
  void theKeyboardAloneGetsThroughTheEditorToARun() {
    page.open("SAXPY");

    page.tabTo(".ace_scroller");
    page.press(Keys.ENTER, "// typed", Keys.ENTER, Keys.ESCAPE);
    page.tabTo("#arg-a");
    page.press("5", Keys.ENTER);

    eventually(() -> assertThat(page.values("y")).containsExactly("15", "30", "45"));
    assertThat(page.source()).startsWith("// typed\n");
  }

  @Test
  void stopFreesTheDevice() {
    page.open("SAXPY");
    page.write(Kernels.ENDLESS);
    page.fill("#arg-v", "0, 0, 0");
    page.click("More");
    page.fill("[name=more]", "{\"timeoutMs\": 600000}");
    page.click("Run");
    ProcessHandle worker = Server.awaitSpinning(Server.shared().client());

    assertThat(page.perform("Stop")).isEqualTo("Stopped.");

    eventually(() -> assertThat(worker.isAlive()).isFalse());
  }

  @Test
  void theThemeFollowsTheSystemUntilOneIsChosen() {
    var dark = Map.of("name", "prefers-color-scheme", "value", "dark");
    page.devTools("Emulation.setEmulatedMedia", Map.of("features", List.of(dark)));
    page.open("SAXPY");
    assertThat(page.find("#editor").getCssValue("background-color")).startsWith("rgba(22, 27, 37");

    page.click("Light");
    page.driver().navigate().refresh();

    page.status();
    assertThat(page.find("#editor").getCssValue("background-color"))
        .startsWith("rgba(255, 255, 255");
  }
}
