package io.clserve.console;

import static io.clserve.console.Browser.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.clserve.testing.Contract;
import io.clserve.testing.Server;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The API reference, and the policy of both pages. */
class PagesTest {
  private static final String SUMS = "\"data\": \\[\\s*12,\\s*24,\\s*36\\s*]";

  @RegisterExtension final Browser page = new Browser();

  @Test
  void theReferenceListsEveryRouteAndSendsItsExample() {
    page.visit(Server.shared(), "/docs");

    page.find("#operations-Executions-execute .opblock-summary-control").click();
    assertThat(page.texts(".opblock-summary-path"))
        .containsAll(Contract.API.get("paths").propertyNames());
    page.click("Try it out");
    page.click("Execute");

    assertThat(page.find(".live-responses-table .highlight-code").getText()).containsPattern(SUMS);

    page.click("Clear");
    page.find(".body-param-content-type [value='multipart/form-data']").click();
    eventually(
        () -> assertThat(page.value("[data-property-name=global] input")).isEqualTo("len(x)"));
    page.click("Execute");

    assertThat(page.find(".live-responses-table .highlight-code").getText()).containsPattern(SUMS);
    assertThat(page.find(".curl").getText()).contains("-F 'source=kernel void saxpy");
  }

  @Test
  void aBrowserMustAskWhetherItsCopyOfAModuleIsCurrent() {
    assertThat(Server.shared().client().get("/console/main.js").header("Cache-Control"))
        .isEqualTo("no-cache");
  }

  @Test
  void neitherPageRunsAScriptThatIsPutIntoIt() {
    for (String path : new String[] {"/docs", "/"}) {
      page.visit(Server.shared(), path);

      page.script(
          "document.body.append(Object.assign(document.createElement('script'),"
              + " {text: 'document.title = 1'}))");

      eventually(() -> assertThat(page.complaints()).anyMatch(text -> text.contains("script-src")));
      assertThat(page.driver().getTitle()).startsWith("clserve");
    }
  }
}
