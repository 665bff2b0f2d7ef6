package io.clserve.console;

import static io.clserve.console.Browser.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Answer;
import io.clserve.testing.Client;
import io.clserve.testing.Kernels;
import io.clserve.testing.Server;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;
import tools.jackson.databind.JsonNode;

/** Keys, and what a tenant has on the server: functions, jobs and buffers. */
class AccountTest {
  private static final String KEY = "the-key-of-the-console-test";
  private static final String CALL_KEY = "the-call-key-of-the-console-test";
  private static Server server;
  private static Client client;

  @RegisterExtension final Console page = new Console();
  @TempDir Path folder;

  @BeforeAll
  static void start() {
    server = Server.start("clserve.auth.keys.ann=" + KEY, "clserve.auth.call-keys.ann=" + CALL_KEY);
    client = server.client().key(KEY);
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  private void openWithKey() {
    page.store(server, "sessionStorage", "clserve.key", KEY);
    assertThat(page.open(server, "SAXPY")).startsWith("Ran");
  }

  @Test
  void aKeyServesTheVeryNextActionAndAWrongOneIsCalledWrong() throws Exception {
    assertThat(page.open(server, "SAXPY")).isEqualTo("unauthorized");
    assertThat(page.result()).contains("needs a key", "Enter your key");

    page.fill("#key", "wrong", Keys.ENTER);
    eventually(
        () ->
            assertThat(page.texts("#result"))
                .singleElement()
                .asString()
                .contains("not one of this server's"));
    assertThat(page.blamed()).isEqualTo("key");

    page.fill("#key", " " + KEY + " ");
    assertThat(page.perform("Check")).isEqualTo("The check found nothing wrong.");
    page.find("#device [value=cpu-0]").click();
    assertThat(page.status()).isEqualTo("The check found nothing wrong.");

    page.fill("#key", "wrong", Keys.chord(Keys.CONTROL, Keys.ENTER));
    eventually(() -> assertThat(page.status()).isEqualTo("unauthorized"));
    page.fill("#key", KEY, Keys.chord(Keys.CONTROL, Keys.ENTER));
    eventually(() -> assertThat(page.values("y")).containsExactly("12", "24", "36"));

    for (String language : List.of("curl", "Python")) {
      assertThat(page.runCopy(language, folder, KEY).replace(" ", "")).contains("[12.0,24.0,36.0]");
    }
    assertThat(page.value("#snippet-text")).contains("\"device\": \"cpu-0\"");
  }

  @Test
  void theDevicesShowEveryPropertyAndStayCurrentUnderASelection() {
    openWithKey();

    page.click("All properties");
    assertThat(page.texts("#devices dt"))
        .containsAll(client.get("/v1/devices/cpu-0").ok().get("properties").propertyNames());

    page.script("getSelection().selectAllChildren(arguments[0])", page.find("#devices h3"));
    String id =
        client.post("/v1/buffers", "{\"bytes\": 4096}").expect(201).json().get("id").asString();
    eventually(
        () -> assertThat(page.find("#devices ul").getText()).contains("resident buffers 4 KiB"));
    assertThat(page.script("return getSelection().toString()")).isEqualTo("cpu-0");
    client.delete("/v1/buffers/" + id).expect(204);
  }

  @Test
  void aKernelIsPublishedByKeyboardAndACallKeySeesOnlyItsForm() throws Exception {
    openWithKey();

    page.tabTo("#publish");
    page.press(Keys.ENTER);
    page.find("#publishing[open]");
    page.press("no name", Keys.ENTER);
    assertThat(page.find("#publishing-problem").getText()).startsWith("A name has");
    page.fill("#function-name", "axpy", Keys.TAB, "<b id=made>sums</b>", Keys.ENTER);

    eventually(
        () ->
            assertThat(page.find("#call-status").getText())
                .startsWith("Published axpy, version 1."));
    page.press(Keys.ENTER);
    eventually(() -> assertThat(page.texts("#call-output-y td")).containsExactly("12", "24", "36"));
    assertThat(page.find("#contract-axpy").getText()).contains("<b id=made>sums</b>");

    page.click("Kernels");
    page.fill("#key", CALL_KEY, Keys.ENTER);
    page.find("#views[hidden]");
    page.driver().navigate().refresh();
    page.tabTo("#contract-axpy button");
    page.press(Keys.ENTER);
    eventually(() -> assertThat(page.focusedId()).isEqualTo("call-name"));
    page.fill("#call-arg-a", "10");
    page.fill("#call-arg-x", "ones(2)");

    assertThat(page.perform("Call", "call-")).isEqualTo("invalid-argument");
    assertThat(page.find("#call-result").getText()).contains("[N]", "N = 2");
    assertThat(page.blamed()).isEqualTo("call-arg-y");

    page.fill("#call-arg-y", "zeros(len(x))", Keys.ENTER);

    eventually(() -> assertThat(page.texts("#call-output-y td")).containsExactly("10", "10"));
    assertThat(page.find("body").getText())
        .contains("float32 [N]")
        .doesNotContain("Kernels", "Jobs", "Delete", "Publish", "Mandelbrot");
    assertThat(page.runCopy("Python", folder, CALL_KEY)).startsWith("y [10.0, 10.0]");
    page.assertFitsAPhone();
  }

  @Test
  void aPipelineSucceedsAVersionWithAWarningAndIsRolledBack() {
    openWithKey();
    String fields = "'description': 'first', 'share': ['bob'], 'inputs': {'keys': {}}";
    client
        .publish("sort", "kernel void keep(global uint* keys) {}", "'global': 1", fields)
        .expect(201);
    page.perform("Sort");

    page.click("Publish…");
    assertThat(page.find("#publishing-successor:not([hidden])").getText())
        .contains("in place of version 1");
    page.press(Keys.ENTER);

    page.find("#call-form:not([hidden])");
    JsonNode second = client.get("/v1/functions/sort/versions/2").ok();
    assertThat(second.get("description").asString()).isEqualTo("first");
    assertThat(second.get("share")).hasToString("[\"bob\"]");
    page.fill("#call-arg-keys", "3, 1, 2");
    page.perform("Call", "call-");
    assertThat(page.texts("#call-output-keys td")).containsExactly("1", "2", "3");
    assertThat(page.texts("#call-version option")).containsExactly("version 1", "version 2");

    page.confirm("Delete this version");
    eventually(() -> assertThat(page.texts("#call-version option")).containsExactly("version 1"));
    page.perform("Call", "call-");
    assertThat(page.texts("#call-output-keys td")).containsExactly("3", "1", "2");

    page.confirm("Delete this version");
    eventually(() -> assertThat(page.find("#call-status").getText()).isEqualTo("Deleted sort."));
    client.get("/v1/functions/sort").expect(404);
  }

  @Test
  void jobsAndBuffersAreListedStoppedShownAndDeleted() {
    String fields =
        "'label': '<b id=made>long</b>', 'timeoutMs': 600000, 'repeat': 1000000000,"
            + " 'buffers': {'y': [7]}, 'steps': [{'global': 1, 'args': [0, [1], {'buffer': 'y'}]}]";
    openWithKey();
    String job =
        client
            .async()
            .run(Kernels.example("saxpy.cl"), fields)
            .expect(202)
            .json()
            .get("id")
            .asString();
    String buffer =
        client
            .post("/v1/buffers", "{\"dtype\": \"int32\", \"data\": [4, 5]}")
            .expect(201)
            .json()
            .get("id")
            .asString();

    page.click("Jobs and buffers");
    assertThat(page.find("#row-" + job).getText()).contains("<b id=made>long</b>", "pipeline");
    page.tabTo("#stop-" + job);
    page.press(Keys.ENTER);

    eventually(() -> assertThat(page.focusedId()).isEqualTo("result-" + job));
    page.press(Keys.ENTER);
    assertThat(page.find("#job-output-y td").getText()).isEqualTo("7");
    assertThat(page.find("#job-status").getText()).endsWith("Then it was stopped.");

    page.find("#contents-" + buffer).click();
    eventually(() -> assertThat(page.texts("#job-result td")).containsExactly("4", "5"));
    page.assertFitsAPhone();

    for (String id : List.of(job, buffer)) {
      page.find("#delete-" + id).click();
      page.driver().switchTo().alert().accept();
      eventually(() -> assertThat(page.texts("#row-" + id)).isEmpty());
    }
    assertThat(page.focusedId()).isEqualTo("buffers-title");
    assertThat(client.get("/v1/jobs").text() + client.get("/v1/buffers").text())
        .doesNotContain(job, buffer);
  }

  /** It is here because the requests publish a function. */
  @Test
  void everyPrefilledRequestOfTheReferenceThatNeedsNoIdSucceeds() {
    var requests = new ArrayList<>(Prefilled.all());
    List<Prefilled> removals =
        requests.stream().filter(each -> each.method().equals("delete")).toList();
    requests.removeAll(removals);
    // The version goes first, and each removal needs the function to be there.
    for (Prefilled removal : removals.reversed()) {
      requests.addAll(
          List.of(removal, new Prefilled("put", "/v1/functions/{name}", "application/json")));
    }
    assertThat(requests).hasSizeGreaterThan(30);

    for (Prefilled request : requests) {
      Answer answer = request.sendWith(client);

      assertThat(answer.status()).as("%s: %s", request, answer).isBetween(200, 204);
      if (answer.status() == 201 && request.method().equals("post")) {
        client.delete(request.route() + "/" + answer.json().get("id").asString()).expect(204);
      }
    }
  }
}
