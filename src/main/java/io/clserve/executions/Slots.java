package io.clserve.executions;

import io.clserve.buffers.ResidentBuffer;
import io.clserve.formats.Value;
import io.clserve.model.Code;
import io.clserve.model.Names;
import io.clserve.model.Problem;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;

/** The buffers and images of one execution, and the names that lead to them. */
final class Slots {
  private final List<Slot> all = new ArrayList<>();
  private final Map<String, Slot> byName = new LinkedHashMap<>();
  private final Map<String, Slot> byParameter = new LinkedHashMap<>();
  private final Map<String, ResidentBuffer> residents;
  private final int maxCount;

  /**
   * @param residents by id
   */
  Slots(Map<String, ResidentBuffer> residents, int maxCount) {
    this.residents = residents;
    this.maxCount = maxCount;
  }

  List<Slot> all() {
    return all;
  }

  void declare(String name, Value value) {
    if (value.isNull()) {
      throw Problem.argument(name, "is null, but an entry of 'buffers' needs data or a size.");
    }
    String id = value.buffer();
    byName.put(
        name, id == null ? inline(name, value) : resident(name, id, name).referredToBy(value));
  }

  Slot inline(String name, Value value) {
    return add(new Slot(name, all.size(), value, null));
  }

  /** The declared buffer of that name, or else the resident one of that id. */
  Slot referenced(String argument, String reference) {
    Slot slot = byName.get(reference);
    return slot != null ? slot : resident(argument, reference, reference);
  }

  private Slot resident(String argument, String id, String name) {
    ResidentBuffer buffer = residents.get(id);
    if (buffer == null) {
      throw Problem.argument(
          argument,
          "names the buffer %s, which is neither in 'buffers' nor a resident buffer's id. %s"
              .formatted(Problem.quote(id), Names.suggest(id, byName.keySet())));
    }
    return all.stream()
        .filter(slot -> buffer.equals(slot.resident))
        .findFirst()
        .orElseGet(() -> add(new Slot(name, all.size(), Value.NULL, buffer)));
  }

  private Slot add(Slot slot) {
    if (all.size() == maxCount) {
      throw Problem.tooLarge("The execution", maxCount, "buffers and images", "buffers");
    }
    all.add(slot);
    return slot;
  }

  boolean isDeclared(String name) {
    return byName.containsKey(name);
  }

  /**
   * Lets {@code outputs}, {@code keep} and {@code while} name a slot by the parameter that it was
   * given for.
   */
  void alias(String parameter, Slot slot) {
    byParameter.put(parameter, slot);
  }

  /** The slot that a field of the request names. */
  Slot named(String field, String name) {
    Slot slot = byName.getOrDefault(name, byParameter.get(name));
    if (slot == null && residents.containsKey(name)) {
      return resident(name, name, name);
    }
    if (slot == null) {
      var known = new LinkedHashSet<>(byName.keySet());
      known.addAll(byParameter.keySet());
      throw new Problem(
              Code.INVALID_ARGUMENT,
              "'%s' names %s, which is no global buffer or image of this execution. %s"
                  .formatted(field, Problem.quote(name), Names.suggest(name, known)))
          .with("argument", name);
    }
    return slot;
  }
}
