package io.clserve.shared.model;

import java.util.List;

/**
 * The range of one launch.
 *
 * @param local empty to let the driver choose
 * @param offset empty for none
 */
public record WorkSize(List<Long> global, List<Long> local, List<Long> offset) {
  public boolean isEmpty() {
    return global.contains(0L);
  }
}
