package io.clserve.console;

import static io.clserve.console.Browser.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.openqa.selenium.Keys;

/** The editor and the form. */
class EditingTest {
  private static final String MARKUP = "<img src=x onerror=alert(1)><b id=made>&amp;</b>";

  @RegisterExtension final Console page = new Console();

  @Test
  void anErrorShowsOnItsLineWhileTypingAndGoesWhenFixed() {
    page.open("SAXPY");
    String source = page.source();
    eventually(() -> assertThat(page.texts(".ace_modifier")).contains("kernel", "global"));

    page.write(source.replace("a * x", "alpha * x"));

    page.assertMarked("4");
    assertThat(page.find("#messages").getText()).contains("line 4", "alpha");
    assertThat(page.perform("Run")).isEqualTo("build-failed");

    page.click("line 4");
    page.press("float alpha = 10;");

    page.assertMarked();
    assertThat(page.status() + page.result()).doesNotContain("build-failed", "alpha");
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
    assertThat(page.result()).contains("'big'", "1.5");
    assertThat(page.find("#setup [aria-invalid=true]").getDomAttribute("id")).isEqualTo("arg-big");
  }

  @Test
  void aFaultMarksItsFieldInThePagesWordsAndGoesWithItsCause() {
    page.open("SAXPY");

    page.fill("[name=local]", "2");
    assertThat(page.perform("Run")).isEqualTo("invalid-work-size");
    assertThat(page.result()).contains("Round Global size up to 4", "change Local size");
    assertThat(page.blamed()).isEqualTo("local");

    page.fill("[name=local]", "1");
    assertThat(page.status()).isEqualTo("Changed since the last try.");
    assertThat(page.result() + page.blamed()).doesNotContain("local");

    page.fill("[name=global]", "len(z)");
    page.perform("Run");
    assertThat(page.result()).startsWith("In Global size:");
    assertThat(page.blamed()).isEqualTo("global");

    page.fill("[name=global]", "-1");
    page.perform("Run");
    assertThat(page.texts("#result .notice"))
        .singleElement()
        .asString()
        .startsWith("Global size must");

    page.fill("[name=global]", "3");
    page.click("More");
    page.fill("[name=timeout]", "99999999");
    assertThat(page.perform("Run")).isEqualTo("too-large");
    assertThat(page.result()).startsWith("Time limit").doesNotContain("timeoutMs");
    assertThat(page.blamed()).isEqualTo("timeout");
  }

  @Test
  void typedBracketsComeOnce() {
    page.open("SAXPY");
    page.write("");

    page.press("void f() {", Keys.ENTER, "g(\"\");", Keys.ENTER, "}");

    assertThat(page.source()).isEqualTo("void f() {\n  g(\"\");\n}");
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
  void stopFreesTheDeviceEvenAfterANetworkCut() {
    page.open("SAXPY");
    page.write(Kernels.ENDLESS);
    page.fill("[name=global]", "len(v)");
    page.fill("#arg-v", "0, 0, 0");
    page.click("More");
    page.fill("[name=timeout]", "600");
    page.click("Run");
    ProcessHandle worker = Server.awaitSpinning(Server.shared().client());

    page.setOffline(true);
    eventually(
        () -> assertThat(page.find("#status").getText()).matches("Running.* cannot be reached.*"));
    page.click("Stop");
    eventually(
        () -> assertThat(page.find("#status").getText()).matches("Stopping.* cannot be reached.*"));
    assertThat(worker.isAlive()).isTrue();
    page.setOffline(false);

    assertThat(page.status()).isEqualTo("Stopped.");
    assertThat(page.focusedId()).isEqualTo("run");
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
