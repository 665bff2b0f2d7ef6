package io.clserve.console;

import static io.clserve.console.Browser.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Samples;
import io.clserve.testing.Server;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.WindowType;

/** No edit and no file is lost. */
class DraftsTest {
  @RegisterExtension final Console page = new Console();
  @TempDir Path folder;

  private Path npy(String name, int... values) throws IOException {
    return Files.write(
        folder.resolve(name), Samples.npy("<i4", List.of(values.length), Samples.ints(values)));
  }

  @Test
  void droppedFilesAndEditsSurviveAReloadUntilDiscarded() throws IOException {
    String source = Kernels.example("saxpy.cl").replace("+=", "-=");
    Path kernel =
        Files.writeString(folder.resolve("k.cl"), "\uFEFF" + source.replace("\n", "\r\n"));
    page.open("SAXPY");

    page.attach(npy("x.npy", 5, 6, 7), "x");
    page.drop(kernel, "#editor");
    eventually(() -> assertThat(page.source()).isEqualToNormalizingNewlines(source));
    page.drop(Path.of("examples/shapes.png").toAbsolutePath(), "#editor");
    assertThat(page.find("#alert p").getText()).startsWith("shapes.png is not OpenCL C");
    page.fill("#arg-a", "3");
    page.reload();

    assertThat(page.find(".attached").getText()).startsWith("x.npy");
    page.run();
    assertThat(page.values("y")).containsExactly("-5", "2", "9");

    page.confirm("Discard my changes");

    eventually(() -> assertThat(page.values("y")).containsExactly("12", "24", "36"));
  }

  @Test
  void twoTabsKeepEachOthersWork() throws IOException {
    page.open("SAXPY");
    String source = "// From the first tab\n" + page.source();
    String first = page.driver().getWindowHandle();
    String second = page.driver().switchTo().newWindow(WindowType.TAB).getWindowHandle();
    try {
      page.open("SAXPY");
      page.driver().switchTo().window(first);
      page.write(source);
      page.attach(npy("x.npy", 5, 6, 7), "x");

      page.driver().switchTo().window(second);
      assertThat(page.find(".attached").getText()).startsWith("x.npy");
      assertThat(page.source()).isEqualTo(source);
      page.fill("[name=global]", "3");
      page.attach(npy("y.npy", 1, 1, 1), "y");
      page.perform("My kernel");
      page.driver().switchTo().window(first);
      eventually(() -> assertThat(page.texts(".attached")).hasSize(2));
    } finally {
      page.driver().switchTo().window(second).close();
      page.driver().switchTo().window(first);
      page.devTools("Page.bringToFront", Map.of());
    }
    page.reload();

    assertThat(page.source()).isEqualTo(source);
    assertThat(page.value("[name=global]")).isEqualTo("3");
    page.run();
    assertThat(page.values("y")).containsExactly("11", "13", "15");
  }

  @Test
  void aFileThatChangesOnDiskRunsAsItWasDroppedAndLaterFilesAreKept() throws IOException {
    page.open("SAXPY");
    page.attach(npy("x.npy", 5, 6, 7), "x");

    Files.setLastModifiedTime(npy("x.npy", 1), FileTime.fromMillis(1_000_000));
    page.run();

    assertThat(page.values("y")).containsExactly("20", "32", "44");
    assertThat(page.result()).contains("x.npy has changed on disk");

    page.attach(npy("y.npy", 1, 1, 1), "y");
    page.reload();
    page.run();

    assertThat(page.values("y")).containsExactly("11", "13", "15");
  }

  @Test
  void aFileIsSentOnlyWhileItShowsAsUsed() throws IOException {
    page.open("SAXPY");
    String source = page.source();
    page.attach(npy("x.npy", 5, 6, 7), "x");

    page.write(source.replace("global const float* x", "float x").replace("x[i]", "x"));
    page.run();
    assertThat(page.values("y")).containsExactly("12", "22", "32");

    page.write(source);
    page.run();
    assertThat(page.values("y")).containsExactly("20", "32", "44");

    page.fill("#arg-x", "ones(3)");
    page.run();
    assertThat(page.values("y")).containsExactly("12", "22", "32");
    assertThat(page.texts(".argument small")).contains("The typed value is used, not the file.");
  }

  @Test
  void aDraftOfTheFirstFormatKeepsItsMeaning() {
    var args = Map.of("a", "2", "x", "range(1, 3)", "y", "range(3, 1)");
    var draft = Map.of("source", Kernels.example("saxpy.cl"), "global", "3", "args", args);
    page.store(
        Server.shared(),
        "localStorage",
        "clserve.draft.SAXPY",
        Client.JSON.writeValueAsString(draft));

    page.open(Server.shared(), "SAXPY");
    page.run();

    assertThat(page.values("y")).containsExactly("0", "3", "6");
  }
}
