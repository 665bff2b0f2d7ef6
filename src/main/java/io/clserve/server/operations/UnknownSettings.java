package io.clserve.server.operations;

import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.event.ApplicationStartedEvent;
import org.springframework.boot.context.properties.BoundConfigurationProperties;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.boot.context.properties.source.UnboundElementsSourceFilter;
import org.springframework.context.event.EventListener;
import org.springframework.core.env.Environment;
import org.springframework.stereotype.Component;

/**
 * Warns of misspelt settings. Spring's own check would print their values, which may be keys.
 * Environment variables are left out, because Kubernetes sets its own for a service named clserve.
 */
@Component
record UnknownSettings(Environment environment, BoundConfigurationProperties bound) {
  private static final Logger LOG = LoggerFactory.getLogger(UnknownSettings.class);
  private static final ConfigurationPropertyName OURS = ConfigurationPropertyName.of("clserve");

  @EventListener(ApplicationStartedEvent.class)
  void warn() {
    Set<ConfigurationPropertyName> used = bound.getAll().keySet();
    for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
      if (source instanceof IterableConfigurationPropertySource names
          && new UnboundElementsSourceFilter().apply(source)) {
        names.stream()
            .filter(name -> OURS.isAncestorOf(name) && !used.contains(name))
            .forEach(name -> LOG.warn("The setting {} has no effect. Check its spelling.", name));
      }
    }
  }
}
