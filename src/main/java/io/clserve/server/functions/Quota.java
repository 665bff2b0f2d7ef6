package io.clserve.server.functions;

import io.clserve.server.settings.Limits;
import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Adds up what the versions hold, and refuses one that is over a limit. */
final class Quota {
  private static final class Use {
    final Map<String, Integer> versionsByName = new HashMap<>();
    long bytes;
    long textBytes;
  }

  private final Settings settings;
  private final Limits limits;
  private final Use all = new Use();
  private final Map<Tenant, Use> byOwner = new HashMap<>();

  Quota(Settings settings) {
    this.settings = settings;
    this.limits = settings.limits();
  }

  void add(FunctionVersion version) {
    count(version, 1);
  }

  void remove(FunctionVersion version) {
    count(version, -1);
  }

  private void count(FunctionVersion version, int sign) {
    Use own = of(version.id().owner());
    own.versionsByName.merge(version.id().name(), sign, (a, b) -> a + b == 0 ? null : a + b);
    for (Use use : List.of(all, own)) {
      use.bytes += sign * version.definition().bytes();
      use.textBytes += sign * version.definition().textBytes();
    }
  }

  private Use of(Tenant owner) {
    return byOwner.computeIfAbsent(owner, _ -> new Use());
  }

  int functions(Tenant owner) {
    return of(owner).versionsByName.size();
  }

  long bytes(Tenant owner) {
    return of(owner).bytes;
  }

  long roomBytes(Tenant owner) {
    return room(limits.functionBytes(), all.bytes, of(owner).bytes);
  }

  private long room(long budget, long usedByAll, long usedByOwner) {
    return Math.max(0, Math.min(budget - usedByAll, settings.tenantShare(budget) - usedByOwner));
  }

  void requireRoom(FunctionId id, Definition definition) {
    Use own = of(id.owner());
    int versions = own.versionsByName.getOrDefault(id.name(), 0);
    if (versions == 0 && own.versionsByName.size() >= limits.functions()) {
      throw new Problem(
          Code.QUOTA_EXCEEDED,
          "You have %d functions, which is the limit (clserve.limits.functions). Delete some."
              .formatted(limits.functions()));
    }
    if (versions >= limits.functionVersions()) {
      throw new Problem(
          Code.QUOTA_EXCEEDED,
          "The function has %d versions, which is the limit (clserve.limits.function-versions). Delete old ones."
              .formatted(versions));
    }
    if (definition.bytes() > roomBytes(id.owner())) {
      throw outOfMemory(roomBytes(id.owner()));
    }
    long textRoom = room(limits.textBytes(), all.textBytes, own.textBytes);
    if (definition.textBytes() > textRoom) {
      throw new Problem(
          Code.QUOTA_EXCEEDED,
          "There is room for %d more bytes of your functions' sources and steps (clserve.limits.text-memory), not %d. Delete old versions."
              .formatted(textRoom, definition.textBytes()));
    }
  }

  static Problem outOfMemory(long roomBytes) {
    return new Problem(
        Code.QUOTA_EXCEEDED,
        "There is room for only %d more bytes of your functions (clserve.limits.function-memory). Delete old versions."
            .formatted(roomBytes));
  }
}
