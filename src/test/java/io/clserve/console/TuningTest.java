package io.clserve.console;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Client;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** Sweeps and checks. */
class TuningTest {
  @RegisterExtension final Console page = new Console();

  @Test
  void aSweepShowsItsProgressAndChartsRightWrongAndBrokenVariants(@TempDir Path folder)
      throws Exception {
    page.open("My kernel");
    page.write(
        """
        #if EACH == 8
        #error <b id=made>too many</b>
        #elif !defined(EACH)
        #define EACH 1
        #endif
        kernel void square(global const float* x, global float* y) {
          int first = get_global_id(0) * EACH;
          for (int i = first; i < first + EACH; i++) y[i] = EACH == 4 ? 0 : x[i] * x[i];
        }
        """);
    page.fill("[name=global]", "8 / EACH");
    page.click("What a sweep varies");
    page.fill("[name=defines]", "EACH = 2, 4, 8, 1");
    page.script(
        """
        window.shown = [];
        new MutationObserver(all => shown.push(...all.map(each => each.addedNodes[0]?.data)))
            .observe(document.getElementById("status"), {childList: true});
        """);

    String status = page.perform("Sweep");

    assertThat(status).matches("Best: EACH=[12], in .+\\. 2 of 4 variants correct\\.");
    assertThat(page.script("return shown.join()")).asString().contains("Sweeping… 4 of 4");
    assertThat(page.texts(".sweep :is(.best, .ok) th"))
        .containsExactlyInAnyOrder("EACH=1", "EACH=2");
    assertThat(page.find(".sweep .wrong").getText()).contains("EACH=4", "wrong: ", "'y'");
    assertThat(page.find(".sweep .failed").getText()).contains("EACH=8", "<b id=made>too many</b>");
    assertThat(page.texts("#made, .failed .track span")).isEmpty();
    assertThat(page.find(".sweep caption").getText()).endsWith("those of EACH=2.");
    assertThat(page.find(".best .track span").getSize().width)
        .isPositive()
        .isLessThanOrEqualTo(page.find(".sweep .ok .track span").getSize().width);
    assertThat(
            Client.JSON
                .readTree(page.runCopy("curl", folder, "no-key"))
                .findValuesAsString("status"))
        .containsSubsequence("ok", "ok", "wrong", "failed");
  }

  @Test
  void aCheckMarksARaceOnItsLineUntilItIsFixed() {
    page.open("Reduction");
    String source = page.source();

    page.write(source.replace("barrier(CLK_LOCAL_MEM_FENCE);", ""));

    assertThat(page.perform("Check")).matches("The check found \\d faults?\\.");
    assertThat(page.find("#result").getText()).contains("data-race, line 9", "source:13");
    page.assertMarked("9");

    page.write(source);

    assertThat(page.perform("Check")).isEqualTo("The check found nothing wrong.");
    page.assertMarked();
  }

  @Test
  void aLargeExampleIsCheckedSmallUnlessItsSizeWasChanged() {
    page.open("Mandelbrot");

    assertThat(page.perform("Check")).isEqualTo("The check found nothing wrong.");
    assertThat(page.find("#result").getText()).contains("a smaller version", "[30, 45, 4]");

    page.fill("[name=global]", "3, 2");
    page.fill("#arg-pixels", "zeros(5, 4)");
    page.perform("Check");

    assertThat(page.find("#result").getText()).contains("invalid-write").doesNotContain("smaller");
  }
}
