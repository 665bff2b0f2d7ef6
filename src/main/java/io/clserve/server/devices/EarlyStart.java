package io.clserve.server.devices;

import io.clserve.server.pool.Pools;
import io.clserve.server.process.Sandbox;
import io.clserve.server.process.WorkFolder;
import io.clserve.server.process.WorkerStarter;
import io.clserve.server.settings.Settings;
import java.io.IOException;
import java.io.UncheckedIOException;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.support.GenericApplicationContext;

/**
 * Makes the beans that start workers before Spring has read any others. A GPU's first workers take
 * as long to start as the rest of the server.
 */
public final class EarlyStart implements ApplicationContextInitializer<GenericApplicationContext> {
  @Override
  public void initialize(GenericApplicationContext context) {
    Settings settings =
        Binder.get(context.getEnvironment()).bindOrCreate("clserve", Settings.class);
    settings.requireInRange();
    try {
      var sandbox = new Sandbox(settings);
      var folder = new WorkFolder(settings);
      var starter = new WorkerStarter(settings, sandbox, folder);
      var pools = new Pools(settings, starter, context);
      var discovery = new Discovery(sandbox, starter, pools);
      context.registerBean(Sandbox.class, () -> sandbox);
      context.registerBean(WorkFolder.class, () -> folder);
      context.registerBean(WorkerStarter.class, () -> starter);
      context.registerBean(Pools.class, () -> pools);
      context.registerBean(Discovery.class, () -> discovery);
    } catch (IOException e) {
      throw new UncheckedIOException("clserve.work-dir cannot be used: " + e, e);
    }
  }
}
