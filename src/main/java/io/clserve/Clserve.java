package io.clserve;

import io.clserve.server.devices.EarlyStart;
import io.clserve.server.settings.Limits;
import io.clserve.server.settings.Settings;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.EnableScheduling;

/** The server. It never loads OpenCL itself: its workers do. */
@SpringBootApplication(proxyBeanMethods = false)
@EnableConfigurationProperties(Settings.class)
@EnableScheduling
public final class Clserve {
  private Clserve() {}

  /** Most components need only these settings. */
  @Bean
  static Limits limits(Settings settings) {
    return settings.limits();
  }

  public static void main(String[] arguments) {
    if (!System.getProperty("os.name").equals("Linux")) {
      throw new IllegalStateException("clserve runs on Linux only");
    }
    var application = new SpringApplication(Clserve.class);
    application.addInitializers(new EarlyStart());
    application.run(arguments);
  }
}
