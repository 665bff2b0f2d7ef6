package io.clserve.server.programs;

import com.github.benmanes.caffeine.cache.AsyncCache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.clserve.server.devices.Device;
import io.clserve.server.pool.Caller;
import io.clserve.server.pool.Role;
import io.clserve.server.process.ExitReason;
import io.clserve.server.process.WorkerLost;
import io.clserve.server.settings.Limits;
import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Hashes;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.Reply;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/**
 * Builds each program once for each tenant and kind of device, however many ask at the same moment.
 */
@Component
public final class Builds {

  /** Where a build came from. */
  public enum Origin {
    HIT,
    DISK,
    MISS;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** A build, and where it came from for this request. */
  public record Found(Build build, Origin origin) {}

  private record Key(Tenant tenant, String program, String device) {
    String hash() {
      return Hashes.of(List.of(DiskCache.VERSION, tenant.name(), program, device));
    }
  }

  private final Limits limits;
  private final DiskCache disk;
  private final ApplicationEventPublisher events;
  private final AsyncCache<Key, Build> builds =
      Caffeine.newBuilder()
          .maximumWeight(Math.min(Runtime.getRuntime().maxMemory() / 8, 1L << 30))
          .<Key, Build>weigher((_, build) -> build.heapBytes())
          .buildAsync();

  Builds(Settings settings, DiskCache disk, ApplicationEventPublisher events) {
    this.limits = settings.limits();
    this.disk = disk;
    this.events = events;
  }

  public Found get(Caller caller, Program program, Device device) throws InterruptedException {
    var key = new Key(caller.tenant(), program.id(), device.fingerprint());
    Found found = null;
    while (found == null) {
      var shared =
          (SharedBuild)
              builds.get(
                  key, (_, _) -> new SharedBuild(failed -> builds.asMap().remove(key, failed)));
      Build ready = shared.getNow(null);
      found =
          ready != null
              ? new Found(ready, Origin.HIT)
              : shared.await(
                  caller.deadline(),
                  () -> device.pool().overdue(caller),
                  onStart ->
                      find(key, caller.withoutDeadline(), program.source(), device, onStart));
    }
    if (!key.tenant.equals(Tenant.WARM_UP)) {
      events.publishEvent(found.origin);
    }
    return found;
  }

  /** Has a build worker run {@link Units#link}. Nothing is cached. */
  public Build link(Caller caller, Units units, @Nullable String options)
      throws InterruptedException {
    return units.result(
        send(units.link(options), caller, units.sources().getFirst(), units.device(), () -> {}));
  }

  static Reply.Compiled requireCompiled(
      Reply reply, UsersNames names, ProgramSource source, Device device) {
    if (reply instanceof Reply.Compiled compiled) {
      return compiled;
    }
    throw BuildFailure.of(
        reply instanceof Reply.Failed failed ? names.in(failed.message()) : "", source, device);
  }

  private Found find(Key key, Caller caller, ProgramSource source, Device device, Runnable onStart)
      throws InterruptedException {
    Optional<Build> saved = disk.read(key.hash());
    if (saved.isPresent()) {
      return new Found(saved.get(), Origin.DISK);
    }
    Build build = compile(key.hash(), caller, source, device, onStart);
    if (!key.tenant.equals(Tenant.WARM_UP)) {
      disk.write(key.hash(), build);
    }
    return new Found(build, Origin.MISS);
  }

  private Build compile(
      String key, Caller caller, ProgramSource source, Device device, Runnable onStart)
      throws InterruptedException {
    var options = BuildOptions.of(source);
    Command.Compile command = options.commandFor(source, device.info());
    var names = new UsersNames(List.of(source));
    Reply reply = send(command, caller, source, device, onStart);
    Reply.Compiled compiled = requireCompiled(reply, names, source, device);
    String log = names.in(compiled.log());
    var warnings = new ArrayList<>(BuildWarnings.ofCompiler(log, source));
    BuildWarnings.ofPrintf(source).ifPresent(warnings::add);
    BuildWarnings.ofLoops(source, device.info()).ifPresent(warnings::add);
    if (device.info().isPoclBefore(4)
        && options.standard().startsWith("CL2.")
        && send(BuildWarnings.variableProbe(command), caller, source, device, onStart)
            instanceof Reply.Failed probe) {
      BuildWarnings.ofVariables(probe.message(), source).ifPresent(warnings::add);
    }
    return new Build(
        new Command.Load(key, compiled.binary(), command.flags()),
        log,
        compiled.kernels().stream().map(names::in).toList(),
        warnings,
        options.requireUniformGroups());
  }

  private Reply send(
      Command command, Caller caller, ProgramSource source, Device device, Runnable onStart)
      throws InterruptedException {
    try {
      return device
          .pool()
          .withWorker(
              caller,
              Role.BUILD,
              lease -> {
                onStart.run();
                return lease.worker().compile(command, limits.buildTimeout());
              });
    } catch (WorkerLost lost) {
      if (lost.exitReason() == ExitReason.TIMEOUT) {
        throw new Problem(
            Code.BUILD_TIMEOUT,
            "The compiler did not finish within %d ms (clserve.limits.build-timeout). Look for a macro or an unrolled loop that grows without bound."
                .formatted(limits.buildTimeout().toMillis()));
      }
      throw BuildFailure.ofCrash(String.valueOf(lost.getMessage()), source, device);
    }
  }
}
