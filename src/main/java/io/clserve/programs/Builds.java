package io.clserve.programs;

import static java.util.stream.Collectors.joining;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.clserve.devices.Device;
import io.clserve.model.Code;
import io.clserve.model.Hashes;
import io.clserve.model.Problem;
import io.clserve.model.Tenant;
import io.clserve.pool.Caller;
import io.clserve.pool.Death;
import io.clserve.pool.Role;
import io.clserve.pool.WorkerLost;
import io.clserve.protocol.Command;
import io.clserve.protocol.Reply;
import io.clserve.settings.Limits;
import io.clserve.settings.Settings;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.regex.Pattern;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.stereotype.Component;

/**
 * Builds each program once for each tenant and kind of device, however many ask at the same moment.
 */
@Component
public final class Builds {
  private static final Pattern INVISIBLE = Pattern.compile("[\\p{Z}\\p{Cf}\\p{Cc}&&[^ \\t]]");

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
  private final Map<Key, CompletableFuture<Found>> underway = new ConcurrentHashMap<>();
  private final Cache<Key, Build> built =
      Caffeine.newBuilder()
          .maximumWeight(Math.min(Runtime.getRuntime().maxMemory() / 8, 1L << 30))
          .<Key, Build>weigher(
              (_, build) ->
                  build.load().binary().array().length
                      + build.log().length()
                      + 2048 * (1 + build.kernels().size()))
          .build();

  Builds(Settings settings, DiskCache disk, ApplicationEventPublisher events) {
    this.limits = settings.limits();
    this.disk = disk;
    this.events = events;
  }

  public Found get(Caller caller, Program program, Device device) throws InterruptedException {
    var key = new Key(caller.tenant(), program.id(), device.fingerprint());
    Build ready = built.getIfPresent(key);
    Found found =
        ready == null ? await(key, caller, program.source(), device) : new Found(ready, Origin.HIT);
    events.publishEvent(found.origin);
    return found;
  }

  private Found await(Key key, Caller caller, ProgramSource source, Device device)
      throws InterruptedException {
    var mine = new CompletableFuture<Found>();
    CompletableFuture<Found> others = underway.putIfAbsent(key, mine);
    if (others == null) {
      // On its own thread, so that cancelling the first asker does not fail the rest.
      Thread.startVirtualThread(
          () -> {
            try {
              Found found = find(key, caller, source, device);
              built.put(key, found.build);
              underway.remove(key);
              mine.complete(found);
            } catch (Throwable e) {
              underway.remove(key);
              mine.completeExceptionally(e);
            }
          });
    }
    try {
      return others == null ? mine.get() : new Found(others.get().build, Origin.HIT);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof Problem problem ? problem : new IllegalStateException(e);
    }
  }

  private Found find(Key key, Caller caller, ProgramSource source, Device device)
      throws InterruptedException {
    Build justBuilt = built.getIfPresent(key);
    if (justBuilt != null) {
      return new Found(justBuilt, Origin.HIT);
    }
    Optional<Build> saved = disk.read(key.hash());
    if (saved.isPresent()) {
      return new Found(saved.get(), Origin.DISK);
    }
    Build build = compile(key.hash(), caller, source, device);
    disk.write(key.hash(), build);
    return new Found(build, Origin.MISS);
  }

  private Build compile(String key, Caller caller, ProgramSource source, Device device)
      throws InterruptedException {
    var options = BuildOptions.of(source);
    var command =
        new Command.Compile(
            options.defines(),
            source.source(),
            source.headers(),
            options.folders(),
            options.flags());
    Reply reply;
    try {
      reply =
          device
              .pool()
              .lend(caller, Role.BUILD, worker -> worker.compile(command, limits.buildTimeout()));
    } catch (WorkerLost lost) {
      throw lost.death() == Death.TIMEOUT
          ? new Problem(
              Code.BUILD_TIMEOUT,
              "The compiler did not finish within %d ms (clserve.limits.build-timeout). Look for a macro or an unrolled loop that grows without bound."
                  .formatted(limits.buildTimeout().toMillis()))
          : failed("The compiler could not finish: " + lost.getMessage() + ".", source, device);
    }
    var names = new UsersNames(source);
    if (reply instanceof Reply.Compiled compiled) {
      return new Build(
          new Command.Load(key, compiled.binary(), options.flags()),
          names.in(compiled.log()),
          compiled.kernels().stream().map(names::in).toList());
    }
    throw failed(
        reply instanceof Reply.Failed failed ? names.in(failed.message()) : "", source, device);
  }

  /** Code pasted from a web page has spaces that are none, which compilers do not point out. */
  private static String invisibleCause(Diagnostic error, ProgramSource program) {
    String text =
        error.file().equals("source")
            ? program.source()
            : program.headers().getOrDefault(error.file(), "");
    return text.lines()
        .skip(Math.max(0, error.line() - 1))
        .limit(1)
        .flatMap(line -> INVISIBLE.matcher(line).results())
        .findFirst()
        .map(
            found ->
                " (that line has the invisible character U+%04X; retype it)"
                    .formatted(found.group().codePointAt(0)))
        .orElse("");
  }

  private static Problem failed(String log, ProgramSource source, Device device) {
    List<Diagnostic> diagnostics = Diagnostic.in(log);
    String first =
        diagnostics.stream()
            .filter(Diagnostic::isError)
            .findFirst()
            .map(error -> error + invisibleCause(error, source))
            .orElse(log.lines().map(String::strip).limit(2).collect(joining(" ")));
    String options =
        source.options().isBlank() ? "" : " with the options " + Problem.quote(source.options());
    return new Problem(
            Code.BUILD_FAILED,
            "The program did not build for %s%s: %s".formatted(device.id(), options, first))
        .with("log", log)
        .with("diagnostics", diagnostics);
  }
}
