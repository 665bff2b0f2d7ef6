package io.clserve.server.functions;

import io.clserve.server.formats.Uploads;
import io.clserve.server.programs.Programs;
import io.clserve.server.settings.Limits;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** Adds and removes versions. A change is on disk, and serving here, when its method returns. */
@Component
public final class Publisher {
  /** The version that has the content. */
  public record Published(int number, boolean isNew) {}

  private final FunctionFolder folder;
  private final FolderWatcher watcher;
  private final Catalog catalog;
  private final DefinitionChecker checker;
  private final Programs programs;
  private final Uploads uploads;
  private final Limits limits;

  Publisher(
      FunctionFolder folder,
      FolderWatcher watcher,
      Catalog catalog,
      DefinitionChecker checker,
      Programs programs,
      Uploads uploads,
      Limits limits) {
    this.folder = folder;
    this.watcher = watcher;
    this.catalog = catalog;
    this.checker = checker;
    this.programs = programs;
    this.uploads = uploads;
    this.limits = limits;
  }

  public Published publish(FunctionId id, FunctionDocument document) throws InterruptedException {
    document.copyPrograms(program -> programs.find(id.owner(), program).source());
    Definition definition = new DefinitionParser(limits, uploads).parse(document);
    var _ = checker.check(id.owner(), definition);
    return folder.exclusively(
        () -> {
          watcher.refresh();
          List<FolderWatcher.Stored> files = watcher.filesOf(id);
          if (!files.isEmpty() && definition.fingerprint().equals(files.getLast().fingerprint())) {
            return new Published(files.getLast().number(), false);
          }
          watcher.requireRoom(id, definition);
          int number =
              folder.add(id, files.isEmpty() ? 0 : files.getLast().number(), document::writeTo);
          watcher.refresh();
          return new Published(number, true);
        });
  }

  /** The function that a tenant may delete under this name. */
  public FunctionId own(Tenant caller, String name, @Nullable String number)
      throws InterruptedException {
    FunctionId id = FunctionId.parse(caller, name);
    if (id == null || !id.owner().equals(caller)) {
      var _ = catalog.find(caller, name, number);
      throw new Problem(
          Code.FORBIDDEN,
          "The function %s is shared with you. Only its owner can delete it."
              .formatted(Problem.quote(name)));
    }
    return id;
  }

  /** Removes one version, or with null all. */
  public void delete(FunctionId id, @Nullable String number) throws InterruptedException {
    var _ =
        folder.exclusively(
            () -> {
              watcher.refresh();
              List<FolderWatcher.Stored> files =
                  watcher.filesOf(id).stream()
                      .filter(
                          file -> number == null || number.equals(Integer.toString(file.number())))
                      .toList();
              if (files.isEmpty()) {
                throw catalog.notFound(id.owner(), id.name(), number);
              }
              // Oldest first, so that no call meanwhile gets an older version than before.
              for (FolderWatcher.Stored file : files) {
                folder.remove(file.entry(), file.number());
              }
              watcher.refresh();
              return files;
            });
  }
}
