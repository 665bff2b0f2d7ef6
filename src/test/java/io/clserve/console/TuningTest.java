package io.clserve.console;

import static io.clserve.console.Browser.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Client;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;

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
    page.assertFitsAPhone();
    assertThat(page.find(".sweep .failed p").getSize().width).isGreaterThan(250);
    assertThat(
            Client.JSON
                .readTree(page.runCopy("curl", folder, "no-key"))
                .findValuesAsString("status"))
        .containsSubsequence("ok", "ok", "wrong", "failed");
  }

  @Test
  void aDefineThatOnlyTheSweepGivesServesRunAndCheckToo() {
    page.open("My kernel");
    page.write(
        """
        #define GROUP 2
        kernel void scale(global const float* x, global float* y) {
          for (int i = 0; i < EACH; i++) y[get_global_id(0) * EACH + i] = 3 * x[get_global_id(0) * EACH + i];
        }
        """);
    page.fill("[name=global]", "len(x) / EACH");
    page.fill("[name=local]", "GROUP");
    page.click("What a sweep varies");
    page.fill("[name=defines]", "EACH = 2, 8\nEACH = 4");

    page.run();
    assertThat(page.values("y")).endsWith("18", "21");
    assertThat(page.result()).contains("This used -DEACH=2");
    assertThat(page.perform("Check")).isEqualTo("The check found nothing wrong.");

    assertThat(page.perform("Sweep")).isEqualTo("invalid-input");
    assertThat(page.result()).startsWith("EACH is on more than one line");
    assertThat(page.blamed()).isEqualTo("defines");

    page.fill("[name=defines]", "EACH = 2, 8");
    page.fill("[name=where]", "EACH * GROUP <= len(x)");
    assertThat(page.perform("Sweep")).startsWith("Best: EACH=2").endsWith("constraints allow 1.");
    assertThat(page.result()).doesNotContain("did not build");

    page.fill("[name=defines]", "EACH = 2, 4");
    page.fill("[name=maxSeconds]", "0.001");
    assertThat(page.perform("Sweep")).endsWith("of 1 variant correct. There are 2 combinations.");
  }

  @Test
  void aSweepDrawsAsItGoesKeepsThatAfterStopAndAppliesItsWinner() {
    page.open("My kernel");
    page.write(
        "kernel void wait(global const float* x, volatile global float* y) {"
            + " while (WAY == 2 && y[0] == 0); y[get_global_id(0)] = 1; }");
    page.fill("[name=options]", "-D WAY=0 -w");
    page.click("More");
    page.fill("[name=timeout]", "600");
    page.click("What a sweep varies");
    page.fill("[name=defines]", "WAY = 1, 2, 3");
    page.fill("[name=maxVariants]", "2");
    page.find("[name=strategy]").sendKeys("exhaustive");

    page.tabTo("#sweep");
    page.press(Keys.ENTER);

    assertThat(page.find(".sweep .best th").getText()).isEqualTo("WAY=1");
    eventually(() -> assertThat(page.find("#status").getText()).isEqualTo("Sweeping… 1 of 2"));

    page.tabTo("#stop");
    page.press(Keys.ENTER);

    assertThat(page.status()).startsWith("Stopped. Best: WAY=1");
    assertThat(page.texts(".sweep tbody th")).containsExactly("WAY=1");
    assertThat(page.focusedId()).isEqualTo("sweep");

    page.tabTo("#apply");
    page.press(Keys.ENTER);

    assertThat(page.value("[name=options]")).isEqualTo("-w -DWAY=1");
  }

  @Test
  void aCheckMarksARaceOnItsLineUntilItIsFixed() {
    page.open("Reduction");
    String source = page.source();

    page.write(source.replace("barrier(CLK_LOCAL_MEM_FENCE);", ""));

    assertThat(page.perform("Check")).matches("The check found \\d faults?\\.");
    assertThat(page.result()).contains("data-race, line 9", "source:13");
    page.assertMarked("9");

    page.write(source);

    assertThat(page.perform("Check")).isEqualTo("The check found nothing wrong.");
    page.assertMarked();
  }

  @Test
  void aLargeExampleIsCheckedSmallUnlessItsSizeWasChanged() {
    page.open("Mandelbrot");

    assertThat(page.perform("Check")).isEqualTo("The check found nothing wrong.");
    assertThat(page.result()).contains("a smaller version", "[30, 45, 4]");

    page.fill("[name=local]", "10, 10");
    assertThat(page.perform("Check")).isEqualTo("The check found nothing wrong.");
    assertThat(page.result()).contains("zeros(30, 50, 4)");

    page.fill("[name=local]", "7, 10");
    page.perform("Check");
    assertThat(page.result()).contains("the global size 900");

    page.fill("[name=local]", "1, 1");
    page.fill("[name=global]", "3, 2");
    page.fill("#arg-pixels", "zeros(5, 4)");
    page.perform("Check");

    assertThat(page.result()).contains("invalid-write").doesNotContain("smaller");
    assertThat(page.find("#messages li").getText()).contains("line 24");

    page.fill("#arg-pixels", "zeros(6, 4)");

    eventually(() -> assertThat(page.texts("#messages li")).isEmpty());
    assertThat(page.status() + page.result()).doesNotContain("fault", "invalid-write");
  }
}
