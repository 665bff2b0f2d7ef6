package io.clserve.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.clserve.testing.Server;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.openqa.selenium.logging.LogEntry;
import org.openqa.selenium.os.ExecutableFinder;

/**
 * Headless Chromium, which can reach no other machine. Each test starts with nothing stored, and
 * fails if a script throws, a file is missing or the content security policy blocks something.
 */
class Browser implements BeforeEachCallback, AfterEachCallback {
  private static final String IN_VIEW = "[not(ancestor-or-self::*[@hidden])]";

  /** It runs nothing, and unlike about:blank keeps the origin's storage and its warm process. */
  private static final String BLANK = "/console/icon.svg";

  private static ChromeDriver driver;
  private String origin;

  private static ChromeDriver start() {
    String executable = new ExecutableFinder().find("chromedriver");
    assertThat(executable).as("chromedriver: install it, or run scripts/test").isNotNull();
    var options =
        new ChromeOptions()
            .addArguments(
                "--headless",
                // The sandbox does not start as root, nor in most containers.
                "--no-sandbox",
                "--disable-dev-shm-usage",
                "--window-size=1440,1000",
                // Work that no test needs, and that each page load would pay for.
                "--disable-gpu",
                "--disable-back-forward-cache",
                "--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI,RenderDocument",
                "--no-proxy-server",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
    var started =
        new ChromeDriver(
            new ChromeDriverService.Builder().usingDriverExecutable(new File(executable)).build(),
            options);
    started.manage().timeouts().implicitlyWait(Server.PATIENCE);
    Runtime.getRuntime().addShutdownHook(new Thread(started::quit));
    return started;
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    if (driver == null) {
      driver = start();
    }
  }

  @Override
  public void afterEach(ExtensionContext context) {
    if (origin == null) {
      return;
    }
    List<String> complaints = complaints();
    devTools("Emulation.clearDeviceMetricsOverride", Map.of());
    setOffline(false);
    devTools("Network.disable", Map.of());
    driver.get(origin + BLANK);
    script("sessionStorage.clear(); localStorage.clear()");
    devTools("Storage.clearDataForOrigin", Map.of("origin", origin, "storageTypes", "indexeddb"));
    assertThat(complaints).isEmpty();
  }

  /** The browser's errors and warnings since the last call, other than the API's refusals. */
  List<String> complaints() {
    return driver.manage().logs().get("browser").getAll().stream()
        .map(LogEntry::getMessage)
        .filter(
            message ->
                !message.matches("\\S+/(v1/|actuator/|favicon)\\S+ - Failed to load resource.*"))
        .toList();
  }

  ChromeDriver driver() {
    return driver;
  }

  void visit(Server server, String path) {
    origin = server.client().base();
    driver.get(origin + path);
  }

  /** Stores an item in localStorage or sessionStorage, as an earlier visit would have. */
  void store(Server server, String storage, String name, String value) {
    if (!(server.client().base() + BLANK).equals(driver.getCurrentUrl())) {
      visit(server, BLANK);
    }
    script("window[arguments[0]].setItem(arguments[1], arguments[2])", storage, name, value);
  }

  void devTools(String command, Map<String, Object> parameters) {
    driver.executeCdpCommand(command, parameters);
  }

  Object script(String code, Object... arguments) {
    return driver.executeScript(code, arguments);
  }

  /** Waits until the element exists. */
  WebElement find(String selector) {
    return driver.findElement(By.cssSelector(selector));
  }

  /** The texts of the elements that exist now. */
  List<String> texts(String selector) {
    var found =
        (List<?>)
            script(
                "return [...document.querySelectorAll(arguments[0])].map(e => e.innerText)",
                selector);
    return found.stream().map(String::valueOf).toList();
  }

  String value(String selector) {
    return find(selector).getDomProperty("value");
  }

  void click(String label) {
    String path = "//*[self::button or self::summary][normalize-space() = '%s']" + IN_VIEW;
    driver.findElement(By.xpath(path.formatted(label))).click();
  }

  /** Clicks a button, and says yes to its question. */
  void confirm(String label) {
    click(label);
    driver.switchTo().alert().accept();
  }

  /** Pastes over a field's text, which is faster than typing, and then presses any keys. */
  void fill(String selector, String text, CharSequence... keys) {
    script("arguments[0].focus(); arguments[0].select()", find(selector));
    devTools("Input.insertText", Map.of("text", text));
    if (keys.length > 0) {
      driver.switchTo().activeElement().sendKeys(keys);
    }
  }

  /** Types where the focus is. */
  void press(CharSequence... keys) {
    new Actions(driver).sendKeys(keys).perform();
  }

  void tabTo(String selector) {
    find(selector);
    String isThere = "return document.activeElement.matches(arguments[0])";
    for (int tabs = 0; script(isThere, selector).equals(false); tabs++) {
      assertThat(tabs).as("presses of Tab to reach %s", selector).isLessThan(60);
      press(Keys.TAB);
    }
  }

  String focusedId() {
    return (String) script("return document.activeElement.id");
  }

  void setOffline(boolean isOffline) {
    devTools("Network.enable", Map.of());
    devTools(
        "Network.emulateNetworkConditions",
        Map.of(
            "offline", isOffline, "latency", 0, "downloadThroughput", -1, "uploadThroughput", -1));
  }

  /** Makes the window as narrow as a phone, and asserts that the page fits it. */
  void assertFitsAPhone() {
    devTools(
        "Emulation.setDeviceMetricsOverride",
        Map.of("width", 375, "height", 800, "deviceScaleFactor", 1, "mobile", false));
    eventually(
        () ->
            assertThat((Long) script("return document.documentElement.scrollWidth"))
                .isLessThanOrEqualTo(375));
  }

  /** Drags a file from the desktop onto an element. */
  void drop(Path file, String selector) {
    var box = find(selector).getRect();
    var data =
        Map.of("items", List.of(), "files", List.of(file.toString()), "dragOperationsMask", 1);
    for (String type : List.of("dragEnter", "dragOver", "drop")) {
      devTools(
          "Input.dispatchDragEvent",
          Map.of(
              "type", type, "x", box.x + box.width / 2, "y", box.y + box.height / 2, "data", data));
    }
  }

  /** Clicks a button, and returns the file that it saves. */
  byte[] download(String label, Path file) throws IOException {
    devTools(
        "Browser.setDownloadBehavior",
        Map.of("behavior", "allow", "downloadPath", file.getParent().toString()));
    click(label);
    eventually(() -> assertThat(file).isNotEmptyFile());
    return Files.readAllBytes(file);
  }

  static void eventually(ThrowingRunnable assertion) {
    await()
        .atMost(Server.PATIENCE)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(100))
        .untilAsserted(assertion);
  }
}
