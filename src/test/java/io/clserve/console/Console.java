package io.clserve.console;

import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Server;
import io.clserve.testing.Tool;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.openqa.selenium.Keys;

/** The page at /, as a user works it. */
final class Console extends Browser {
  /** Opens the page as someone who last had this example open, and returns the status. */
  String open(Server server, String example) {
    store(server, "localStorage", "clserve.example", example);
    visit(server, "/");
    return status();
  }

  void open(String example) {
    assertThat(open(Server.shared(), example)).startsWith("Ran");
  }

  /** Waits until the page has done what it was asked, and returns how that went. */
  String status() {
    return find("#status[class]:not(.busy)").getText();
  }

  /** Clicks a button of the view whose result pane has this prefix, and returns how that went. */
  String perform(String button, String prefix) {
    click(button);
    return find("#" + prefix + "status[class]:not(.busy)").getText();
  }

  String perform(String button) {
    return perform(button, "");
  }

  void run() {
    assertThat(perform("Run")).as(this::result).startsWith("Ran");
  }

  /** What the result pane says. */
  String result() {
    return find("#result").getText();
  }

  /** The names or ids of the controls that are marked as wrong. */
  String blamed() {
    return (String)
        script(
            "return [...document.querySelectorAll('[aria-invalid=true]')].map(e => e.name ||"
                + " e.id).join()");
  }

  /** Drops a file on an argument, and waits until it is attached. */
  void attach(Path file, String argument) {
    drop(file, "#arg-" + argument);
    find("[aria-label='Remove %s from %s']".formatted(file.getFileName(), argument));
  }

  void reload() {
    driver().navigate().refresh();
    status();
  }

  /** Pastes over the source. */
  void write(String source) {
    find("#editor").click();
    driver().switchTo().activeElement().sendKeys(Keys.chord(Keys.CONTROL, "a"));
    devTools("Input.insertText", Map.of("text", source));
  }

  String source() {
    return (String) script("return ace.edit('editor').getValue()");
  }

  List<String> values(String output) {
    return texts("#output-" + output + " td");
  }

  /** Asserts that the editor's gutter has an error at exactly these lines. */
  void assertMarked(String... lines) {
    eventually(
        () ->
            assertThat(texts(".ace_gutter-cell.ace_error"))
                .map(String::strip)
                .containsExactly(lines));
  }

  /** Runs the code that "Copy as" gives, in a folder and with a key, and returns what it prints. */
  String runCopy(String language, Path folder, String key)
      throws IOException, InterruptedException {
    click("Copy as " + language);
    find("#snippet[open]");
    String code = value("#snippet-text");
    click("Close");
    assertThat(code).doesNotContain(key);
    String runner = language.equals("curl") ? "sh" : "python3";
    String packages = "PYTHONPATH=" + Path.of("clients/python").toAbsolutePath();
    return Tool.run(code, "env", "-C", folder.toString(), packages, "CLSERVE_KEY=" + key, runner);
  }
}
