package io.clserve.server.operations;

import io.clserve.server.access.Access;
import io.clserve.server.devices.Inventory;
import io.clserve.server.devices.Selector;
import io.clserve.server.devices.WarmUpDevice;
import io.clserve.server.pool.PoolState;
import io.clserve.server.pool.WorkerState;
import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Problem;
import io.micrometer.core.instrument.config.MeterFilter;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.time.Duration;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.annotation.Bean;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.core.Ordered;
import org.springframework.core.annotation.Order;
import org.springframework.core.env.Environment;
import org.springframework.http.HttpHeaders;
import org.springframework.stereotype.Component;

/**
 * Has the JIT compile a call's path before users need it: for a while after the start, the server
 * calls itself whenever nobody else does. Interpreted, a small call takes 30 times as long.
 */
@Component
final class WarmUp implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(WarmUp.class);
  private static final int MAX_CALLS = 20_000;
  private static final Duration QUIET = Duration.ofSeconds(1);

  private final Inventory inventory;
  private final WarmUpDevice device;
  private final Access access;
  private final Environment environment;
  private final Duration window;
  private final Thread thread = Thread.ofPlatform().daemon().name("warm-up").unstarted(this::run);
  private Duration busyAtLastLook = Duration.ZERO;

  WarmUp(
      Inventory inventory,
      WarmUpDevice device,
      Access access,
      Environment environment,
      Settings settings) {
    this.inventory = inventory;
    this.device = device;
    this.access = access;
    this.environment = environment;
    // An operator who limits the workers may have no room for one more.
    boolean mayRun =
        settings.workers().maxPerDevice() == null
            && !environment.getProperty("server.ssl.enabled", Boolean.class, false);
    this.window = mayRun ? settings.warmUp() : Duration.ZERO;
  }

  @Bean
  static MeterFilter noWarmUpMeters() {
    return MeterFilter.deny(meter -> WarmUpDevice.ID.equals(meter.getTag("device")));
  }

  @EventListener(ApplicationReadyEvent.class)
  void start() {
    thread.start();
  }

  private void run() {
    long end = System.nanoTime() + window.toNanos();
    try (device) {
      URL url = url();
      List<WarmUpCall> calls = WarmUpCall.mix();
      for (int made = 0; made < MAX_CALLS && awaitQuiet(end, made == 0); made += calls.size()) {
        if (made == 0) {
          device.open(inventory.choose(Selector.ANY));
        }
        for (WarmUpCall call : calls) {
          send(call, url);
        }
        if (made % 1000 == 0) {
          LOG.debug("The warm-up has made {} calls", made + calls.size());
        }
      }
    } catch (IOException | URISyntaxException | InterruptedException | Problem e) {
      LOG.debug("The warm-up ended early", e);
    }
  }

  /** Returns false if the time ends first. */
  private boolean awaitQuiet(long end, boolean pauseFirst) throws InterruptedException {
    for (boolean pause = pauseFirst; System.nanoTime() - end < 0; pause = true) {
      if (pause) {
        Thread.sleep(QUIET);
      }
      if (!wasUsedSinceLastLook() && inventory.whyNotReady() == null) {
        return true;
      }
    }
    return false;
  }

  private boolean wasUsedSinceLastLook() {
    List<PoolState> pools =
        inventory.devices().stream()
            .filter(each -> each.workers() != null)
            .map(each -> each.pool().state())
            .toList();
    Duration before = busyAtLastLook;
    busyAtLastLook = pools.stream().map(PoolState::busy).reduce(Duration.ZERO, Duration::plus);
    return !busyAtLastLook.equals(before)
        || pools.stream()
            .anyMatch(
                pool ->
                    pool.waiting() > 0
                        || pool.workers().stream()
                            .anyMatch(worker -> worker.state() == WorkerState.BUILDING));
  }

  private URL url() throws IOException, URISyntaxException {
    InetAddress bound = InetAddress.getByName(environment.getProperty("server.address", ""));
    InetAddress address = bound.isAnyLocalAddress() ? InetAddress.getLoopbackAddress() : bound;
    int port = environment.getRequiredProperty("local.server.port", Integer.class);
    String path = environment.getProperty("server.servlet.context-path", "") + "/v1/executions";
    return new URI("http", null, address.getHostAddress(), port, path, null, null).toURL();
  }

  private void send(WarmUpCall call, URL url) throws IOException {
    var connection = (HttpURLConnection) url.openConnection(Proxy.NO_PROXY);
    connection.setRequestProperty(HttpHeaders.AUTHORIZATION, access.warmUpAuthorization());
    connection.setRequestProperty(HttpHeaders.CONTENT_TYPE, call.kind().mediaType);
    connection.setRequestProperty(HttpHeaders.ACCEPT, "*/*");
    connection.setDoOutput(true);
    try (OutputStream body = connection.getOutputStream()) {
      body.write(call.body().array());
    }
    try (InputStream answer = connection.getInputStream()) {
      answer.transferTo(OutputStream.nullOutputStream());
    }
  }

  /** Ends it before the shutdown waits for requests. */
  @EventListener(ContextClosedEvent.class)
  @Order(Ordered.HIGHEST_PRECEDENCE)
  @Override
  public void close() {
    thread.interrupt();
    device.close();
  }
}
