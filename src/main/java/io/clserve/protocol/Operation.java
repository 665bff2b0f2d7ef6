package io.clserve.protocol;

import io.clserve.model.WorkSize;
import java.util.List;

/** One step of a run. Storage is named by its place in the run's list. */
public sealed interface Operation {
  record Launch(String program, String kernel, List<Argument> arguments, WorkSize size)
      implements Operation {}

  record Fill(int storage, Bytes pattern) implements Operation {}
}
