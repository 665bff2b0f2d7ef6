package io.clserve.server.access;

import java.util.Optional;
import org.springframework.boot.actuate.autoconfigure.web.server.ManagementServerProperties;
import org.springframework.boot.web.server.autoconfigure.ServerProperties;
import org.springframework.stereotype.Component;

/**
 * Gives a management port the server's address, unless it has its own. Spring would open it on
 * every interface, and it asks for no key.
 */
@Component
final class ManagementAddress {
  ManagementAddress(ServerProperties server, Optional<ManagementServerProperties> management) {
    management
        .filter(own -> own.getAddress() == null)
        .ifPresent(own -> own.setAddress(server.getAddress()));
  }
}
