package io.clserve.server.functions;

import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.stereotype.Component;

/** The functions that a tenant may list and call: its own, and those shared with it. */
@Component
public final class Catalog {
  /** What a tenant's own functions take of its limits. */
  public record Usage(int functions, long bytes) {}

  private final FolderWatcher watcher;
  private final DefinitionChecker checker;

  Catalog(FolderWatcher watcher, DefinitionChecker checker) {
    this.watcher = watcher;
    this.checker = checker;
  }

  /**
   * A version to call. One that has not been built yet is waited for.
   *
   * @param number null for the newest
   */
  public FunctionVersion find(Tenant caller, String name, @Nullable String number)
      throws InterruptedException {
    FunctionId id = FunctionId.parse(caller, name);
    if (id == null) {
      throw notFound(caller, name, number);
    }
    FunctionVersion found = visible(caller, id, number, false);
    if (found == null) {
      // It may have just been written.
      watcher.refresh();
      found = visible(caller, id, number, true);
    }
    if (found == null) {
      throw notFound(caller, name, number);
    }
    return found;
  }

  private @Nullable FunctionVersion visible(
      Tenant caller, FunctionId id, @Nullable String number, boolean awaitAny)
      throws InterruptedException {
    List<FolderWatcher.Candidate> candidates = watcher.candidates().getOrDefault(id, List.of());
    if (id.owner().equals(caller)) {
      return callable(candidates, number, awaitAny);
    }
    if (candidates.stream().noneMatch(each -> mayCall(caller, each.version()))) {
      return null;
    }
    // The newest has a say for all, so that publishing without a tenant takes the function from it.
    FunctionVersion newest = callable(candidates, null, awaitAny);
    FunctionVersion found = number == null ? newest : callable(candidates, number, awaitAny);
    return newest != null && found != null && mayCall(caller, newest) && mayCall(caller, found)
        ? found
        : null;
  }

  private @Nullable FunctionVersion callable(
      List<FolderWatcher.Candidate> candidates, @Nullable String number, boolean awaitAny)
      throws InterruptedException {
    for (FolderWatcher.Candidate candidate : candidates) {
      FunctionVersion version = candidate.version();
      if ((number == null || number.equals(Integer.toString(version.number())))
          && (version.isCallable()
              || ((awaitAny || candidate.awaited()) && version.check(checker)))) {
        return version;
      }
    }
    return null;
  }

  private static boolean mayCall(Tenant caller, FunctionVersion version) {
    return version.id().owner().equals(caller) || version.definition().isSharedWith(caller);
  }

  /** The newest version of each, by name. */
  public List<FunctionVersion> list(Tenant caller) throws InterruptedException {
    watcher.refresh();
    var newest = new TreeMap<String, FunctionVersion>();
    for (FunctionId id : watcher.candidates().keySet()) {
      FunctionVersion found = visible(caller, id, null, false);
      if (found != null) {
        newest.put(id.nameFor(caller), found);
      }
    }
    return List.copyOf(newest.values());
  }

  /** The versions of a function that the tenant has found, oldest first. */
  public List<Integer> numbers(Tenant caller, FunctionId id) {
    return watcher.candidates().getOrDefault(id, List.of()).reversed().stream()
        .map(FolderWatcher.Candidate::version)
        .filter(version -> version.fault() == null && mayCall(caller, version))
        .map(FunctionVersion::number)
        .distinct()
        .toList();
  }

  public FunctionDescription describe(Tenant caller, FunctionVersion version) {
    return FunctionDescription.of(version, caller, numbers(caller, version.id()));
  }

  /** Every tenant's, for an operator. */
  public List<Map<String, Object>> overview() {
    return watcher.candidates().entrySet().stream()
        .filter(function -> !function.getValue().isEmpty())
        .sorted(Comparator.comparing(function -> function.getKey().toString()))
        .<Map<String, Object>>map(
            function ->
                new TreeMap<>(
                    Map.of(
                        "name", function.getKey().name(),
                        "owner", function.getKey().owner().name(),
                        "versions", numbers(function.getKey().owner(), function.getKey()),
                        "building",
                            function.getValue().stream()
                                .anyMatch(each -> each.version().isUnchecked()))))
        .toList();
  }

  public Usage usage(Tenant owner) {
    return watcher.usage(owner);
  }

  Problem notFound(Tenant caller, String name, @Nullable String number) {
    FunctionId id = FunctionId.parse(caller, name);
    String advice = "GET /v1/functions lists those that you may call.";
    if (id != null && id.owner().equals(caller) && !watcher.filesOf(id).isEmpty()) {
      List<Integer> numbers = numbers(caller, id);
      advice =
          numbers.isEmpty()
              ? "Its file is broken; /actuator/functions and the server's log say why."
              : "Its versions are %s.".formatted(numbers);
    }
    return new Problem(
        Code.FUNCTION_NOT_FOUND,
        "There is no %sfunction %s. %s"
            .formatted(
                number == null ? "" : "version %s of the ".formatted(Problem.quote(number)),
                Problem.quote(name),
                advice));
  }
}
