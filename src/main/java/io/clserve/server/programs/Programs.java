package io.clserve.server.programs;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.clserve.server.devices.Device;
import io.clserve.server.pool.Caller;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import java.util.List;
import org.springframework.stereotype.Component;

/** Each tenant's programs: those it stored, and those it ran lately. */
@Component
public final class Programs {
  /** The outcome of storing. */
  public record Stored(Description description, boolean isNew) {}

  private record Key(Tenant tenant, String id) {}

  private final ProgramStore store;
  private final Builds builds;
  private final Cache<Key, Program> recent =
      Caffeine.newBuilder()
          .maximumWeight(Math.min(Runtime.getRuntime().maxMemory() / 8, 1L << 30))
          .<Key, Program>weigher(
              (_, program) ->
                  (int) program.source().chars() + program.source().options().length() + 512)
          .build();

  Programs(ProgramStore store, Builds builds) {
    this.store = store;
    this.builds = builds;
  }

  /** Takes a program that came with a request, and keeps it usable by its id for a while. */
  public Program accept(Tenant tenant, ProgramSource source) {
    var program = new Program(source);
    return recent.get(new Key(tenant, program.id()), _ -> program);
  }

  public Program find(Tenant tenant, String id) {
    return recent.get(
        new Key(tenant, id),
        _ -> new Program(id, store.get(tenant, id).orElseThrow(() -> notFound(id)).program()));
  }

  /** Builds and describes a program, at no cost to the quota of stored ones. */
  public Description build(Caller caller, ProgramSource source, Device device)
      throws InterruptedException {
    Program program = accept(caller.tenant(), source);
    Build build = builds.get(caller, program, device).build();
    return Description.of(program, build).builtFor(device, build);
  }

  public Stored store(Caller caller, ProgramSource source, Device device)
      throws InterruptedException {
    Program program = accept(caller.tenant(), source);
    boolean isNew =
        store.put(caller.tenant(), program, builds.get(caller, program, device).build(), device);
    return new Stored(describe(caller.tenant(), program.id()), isNew);
  }

  public Description describe(Tenant tenant, String id) {
    return store.get(tenant, id).orElseThrow(() -> notFound(id)).description();
  }

  public List<Description> list(Tenant tenant) {
    return store.list(tenant);
  }

  /** The number of those that it has stored. */
  public int count(Tenant tenant) {
    return store.count(tenant);
  }

  public void delete(Tenant tenant, String id) {
    boolean wasStored = store.delete(tenant, id);
    if (recent.asMap().remove(new Key(tenant, id)) == null && !wasStored) {
      throw notFound(id);
    }
  }

  private static Problem notFound(String id) {
    return new Problem(
        Code.PROGRAM_NOT_FOUND,
        "There is no program %s here. Send its source again.".formatted(Problem.quote(id)));
  }
}
