package io.clserve.server.plans;

import io.clserve.server.buffers.ResidentBuffer;
import io.clserve.server.formats.ArgumentValue;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Names;
import io.clserve.shared.model.Problem;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The buffers and images of one execution, and the names that lead to them. */
final class BufferTable {
  private final List<BoundBuffer> all = new ArrayList<>();
  private final Map<String, BoundBuffer> byName = new LinkedHashMap<>();
  private final Map<String, BoundBuffer> byParameter = new LinkedHashMap<>();
  private final Map<String, ResidentBuffer> residents;
  private final Map<BoundBuffer, Set<String>> residentNames = new HashMap<>();
  private final int maxCount;

  /**
   * @param residents by id
   */
  BufferTable(Map<String, ResidentBuffer> residents, int maxCount) {
    this.residents = residents;
    this.maxCount = maxCount;
  }

  List<BoundBuffer> all() {
    return all;
  }

  void declare(String name, ArgumentValue value) {
    if (value.isNull()) {
      throw Problem.argument(name, "is null, but an entry of 'buffers' needs data or a size.");
    }
    String id = value.buffer();
    byName.put(
        name, id == null ? inline(name, value) : resident(name, id, name).referredToBy(value));
  }

  BoundBuffer inline(String name, ArgumentValue value) {
    return add(new BoundBuffer(name, all.size(), value, null));
  }

  /** The declared buffer of that name, or else the resident one of that id. */
  BoundBuffer referenced(String argument, String reference) {
    BoundBuffer bound = byName.get(reference);
    return bound != null ? bound : resident(argument, reference, reference);
  }

  private BoundBuffer resident(String argument, String id, String name) {
    ResidentBuffer buffer = residents.get(id);
    if (buffer == null) {
      throw Problem.argument(
          argument,
          "names the buffer %s, which is neither in 'buffers' nor a resident buffer's id. %s"
              .formatted(Problem.quote(id), Names.suggest(id, byName.keySet())));
    }
    BoundBuffer found =
        all.stream()
            .filter(bound -> buffer.equals(bound.resident))
            .findFirst()
            .orElseGet(() -> add(new BoundBuffer(name, all.size(), ArgumentValue.NULL, buffer)));
    residentNames.computeIfAbsent(found, _ -> new LinkedHashSet<>()).add(name);
    return found;
  }

  /** A worker knows a buffer by its place, so it would swap all of a buffer's names at once. */
  void requireOneName(String name, BoundBuffer bound) {
    Set<String> names = residentNames.getOrDefault(bound, Set.of());
    if (names.size() > 1) {
      throw Problem.argument(
          name,
          "is swapped, but its resident buffer goes by several names here: %s. Use one of them throughout."
              .formatted(Names.list(names)));
    }
  }

  private BoundBuffer add(BoundBuffer bound) {
    if (all.size() == maxCount) {
      throw Problem.tooLarge("The execution", maxCount, "buffers and images", "buffers");
    }
    all.add(bound);
    return bound;
  }

  boolean isDeclared(String name) {
    return byName.containsKey(name);
  }

  /**
   * Lets {@code outputs}, {@code keep} and {@code while} name a buffer by the parameter that it was
   * given for.
   */
  void alias(String parameter, BoundBuffer bound) {
    byParameter.put(parameter, bound);
  }

  /** The buffer that a field of the request names. */
  BoundBuffer named(String field, String name) {
    BoundBuffer bound = byName.getOrDefault(name, byParameter.get(name));
    if (bound == null && residents.containsKey(name)) {
      return resident(name, name, name);
    }
    if (bound == null) {
      var known = new LinkedHashSet<>(byName.keySet());
      known.addAll(byParameter.keySet());
      throw new Problem(
              Code.INVALID_ARGUMENT,
              "'%s' names %s, which is no global buffer or image of this execution. %s"
                  .formatted(field, Problem.quote(name), Names.suggest(name, known)))
          .with("argument", name);
    }
    return bound;
  }
}
