package io.clserve.shared.model;

import com.google.errorprone.annotations.FormatMethod;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * The work sizes that a kernel takes on a device. The server checks those that are constant, and a
 * worker those that follow a loop variable.
 *
 * @param required three numbers, or none if the kernel requires no local size
 * @param maxGroup the most work-items in a group
 * @param maxLocal the same for each dimension
 * @param uniformGroups whether the local size must divide the global size
 */
public record WorkSizeRules(
    String kernel,
    String device,
    List<Long> required,
    long maxGroup,
    List<Long> maxLocal,
    boolean uniformGroups,
    boolean simulated) {
  private static final long MAX_WORK_ITEMS = 1L << 48;
  private static final long USUAL_GROUP_SIZE = 256;

  /** The work size, with its default filled in. */
  public WorkSize check(WorkSize given) {
    List<Long> global = given.global();
    int dimensions = global.size();
    if (dimensions < 1 || dimensions > 3) {
      throw wrong("'global' has %d dimensions, but needs 1 to 3.", dimensions);
    }

    List<Long> local =
        given.local().isEmpty() && !required.isEmpty()
            ? required.subList(0, dimensions)
            : given.local();
    for (List<Long> other : List.of(local, given.offset())) {
      if (!other.isEmpty() && other.size() != dimensions) {
        throw wrong(
            "'global' %s has %d dimension(s), so 'local' and 'offset' need as many, but one is %s.",
            global, dimensions, other);
      }
    }
    if (product(global) > MAX_WORK_ITEMS
        || given.offset().stream().anyMatch(offset -> offset > MAX_WORK_ITEMS)) {
      throw wrong(
          "'global' %s or 'offset' %s is beyond %d work-items.",
          global, given.offset(), MAX_WORK_ITEMS);
    }
    if (!required.isEmpty()
        && !required.equals(Stream.concat(local.stream(), Stream.of(1L, 1L)).limit(3).toList())) {
      throw wrong(
          "Kernel '%s' has reqd_work_group_size%s, but 'global' is %s and 'local' is %s.",
          kernel, required, global, local);
    }
    var size = new WorkSize(global, local, given.offset());
    if (!local.isEmpty() && !size.isEmpty()) {
      checkGroups(size);
    }
    return local.isEmpty() && simulated ? inGroups(size) : size;
  }

  /** Left to itself, the simulator makes groups of one, in which no barrier can go wrong. */
  private static WorkSize inGroups(WorkSize size) {
    var local = new ArrayList<Long>();
    long room = USUAL_GROUP_SIZE;
    for (long global : size.global()) {
      long group = room;
      while (global % group != 0) {
        group--;
      }
      local.add(group);
      room /= group;
    }
    return new WorkSize(size.global(), local, size.offset());
  }

  private void checkGroups(WorkSize size) {
    List<Long> local = size.local();
    if (product(local) > maxGroup) {
      throw wrong(
          "'local' %s makes work-groups of %.0f, but kernel '%s' allows at most %d on %s.",
          local, product(local), kernel, maxGroup, device);
    }
    for (int dimension = 0; dimension < local.size(); dimension++) {
      long group = local.get(dimension);
      long global = size.global().get(dimension);
      if (group < 1 || group > maxLocal.get(dimension)) {
        throw wrong(
            "'local' is %d in dimension %d, where %s allows 1 to %d.",
            group, dimension, device, maxLocal.get(dimension));
      }
      if (uniformGroups && global % group != 0) {
        throw wrong(
            "The local size %d does not divide the global size %d in dimension %d. Round 'global'"
                + " up to %d and check bounds in the kernel, or change 'local'.",
            group, global, dimension, Math.ceilDiv(global, group) * group);
      }
    }
  }

  private static double product(List<Long> sizes) {
    double product = 1;
    for (long size : sizes) {
      product *= size;
    }
    return product;
  }

  @FormatMethod
  private static Problem wrong(String format, Object... values) {
    return new Problem(Code.INVALID_WORK_SIZE, format.formatted(values));
  }
}
