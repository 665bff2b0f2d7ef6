package io.clserve.server.operations;

import io.clserve.server.functions.Catalog;
import io.clserve.server.functions.FolderWatcher;
import java.util.Map;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.stereotype.Component;

/** {@code /actuator/functions}: every tenant's functions, and the files that are broken. */
@Component
@Endpoint(id = "functions")
public final class FunctionsEndpoint {
  /** A file, by its path in the folder. */
  public record Broken(String file, String error) {}

  private final Catalog catalog;
  private final FolderWatcher watcher;

  FunctionsEndpoint(Catalog catalog, FolderWatcher watcher) {
    this.catalog = catalog;
    this.watcher = watcher;
  }

  @ReadOperation
  public Map<String, Object> functions() {
    return Map.of(
        "functions",
        catalog.overview(),
        "broken",
        watcher.faults().entrySet().stream()
            .map(fault -> new Broken(fault.getKey(), fault.getValue()))
            .toList());
  }
}
