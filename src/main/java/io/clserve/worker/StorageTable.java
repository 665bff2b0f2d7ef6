package io.clserve.worker;

import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.Operation;
import io.clserve.shared.protocol.Storage;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/** The storage of a run, by the places that steps name. A swap makes two places trade theirs. */
final class StorageTable {
  private final List<Stored> stored;
  private final List<Storage> places;
  private final int[] indexes;
  private final BitSet swapped = new BitSet();

  /** The list may be filled later. */
  StorageTable(List<Stored> stored, Command.Run run) {
    this.stored = stored;
    this.places = run.storage();
    this.indexes = new int[run.storage().size()];
    Arrays.setAll(indexes, place -> place);
    for (Operation step : run.steps()) {
      if (step instanceof Operation.Swap(int first, int second)) {
        swapped.set(first);
        swapped.set(second);
      }
    }
  }

  Stored at(int place) {
    return stored.get(indexes[place]);
  }

  /** Whether a place may hold different storage at different times. */
  boolean isSwapped(int place) {
    return swapped.get(place);
  }

  boolean keepsItsSize(int place) {
    return !isSwapped(place)
        || swapped.stream().allMatch(other -> at(other).bytes() == at(place).bytes());
  }

  /** Whether each resident buffer is at the place where it began. */
  boolean hasResidentsInPlace() {
    return swapped.stream()
        .allMatch(
            place -> indexes[place] == place || places.get(place).handle() == Storage.TRANSIENT);
  }

  int swappedCount() {
    return swapped.cardinality();
  }

  void swap(int first, int second) {
    int index = indexes[first];
    indexes[first] = indexes[second];
    indexes[second] = index;
  }

  /** For each place, the place at which its present storage began. Empty if no step swaps. */
  List<Integer> origins() {
    return swapped.isEmpty() ? List.of() : Arrays.stream(indexes).boxed().toList();
  }
}
