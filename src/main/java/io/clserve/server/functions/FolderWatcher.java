package io.clserve.server.functions;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.clserve.server.formats.Uploads;
import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.event.ApplicationStartedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

/**
 * Keeps the versions in memory as the folder has them. It polls, since a shared volume sends no
 * events for another machine's changes.
 */
@Component
public final class FolderWatcher implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(FolderWatcher.class);
  private static final Duration INTERVAL = Duration.ofSeconds(1);

  /** More would keep callers' own builds waiting at the start. */
  private static final int CHECKS_AT_ONCE = 2;

  /**
   * A version that a call may get.
   *
   * @param awaited whether a call waits for its build, rather than take an older one meanwhile
   */
  record Candidate(FunctionVersion version, boolean awaited) {}

  /** A file, with what has been read from it. */
  private static final class Watched {
    final FunctionFolder.Entry entry;
    @Nullable FunctionFiles files;
    @Nullable FunctionVersion lastGood;
    @Nullable Candidate next;
    @Nullable String fault;

    Watched(FunctionFolder.Entry entry) {
      this.entry = entry;
    }

    /** The one that is waiting for its check goes first. */
    Stream<Candidate> candidates() {
      return Stream.concat(
          Stream.ofNullable(next),
          Stream.ofNullable(lastGood).map(good -> new Candidate(good, true)));
    }

    /** A file that has never been read well counts as its name says. */
    int number() {
      return candidates()
          .findFirst()
          .map(first -> first.version.number())
          .orElse(requireNonNullElse(entry.number(), 1));
    }
  }

  private final FunctionFolder folder;
  private final DefinitionChecker checker;
  private final Uploads uploads;
  private final Settings settings;
  private final Set<FunctionVersion> beingChecked = ConcurrentHashMap.newKeySet();
  private final Semaphore checks = new Semaphore(CHECKS_AT_ONCE, true);
  private final Thread poller = Thread.ofVirtual().name("functions-folder").unstarted(this::poll);

  /** Guards the three below. */
  private final ReentrantLock lock = new ReentrantLock();

  private final Map<FunctionId, Map<Path, Watched>> watched = new HashMap<>();
  private final Quota quota;
  private long scanStartNanos = System.nanoTime();

  private volatile Map<FunctionId, List<Candidate>> candidates = Map.of();
  private volatile Map<String, String> faults = Map.of();

  FolderWatcher(
      FunctionFolder folder, DefinitionChecker checker, Uploads uploads, Settings settings) {
    this.folder = folder;
    this.checker = checker;
    this.uploads = uploads;
    this.settings = settings;
    this.quota = new Quota(settings);
  }

  @EventListener(ApplicationStartedEvent.class)
  void start() {
    poller.start();
  }

  private void poll() {
    try {
      while (true) {
        try {
          refresh();
        } catch (RuntimeException | OutOfMemoryError e) {
          LOG.error("The folder of functions could not be scanned", e);
        }
        Thread.sleep(INTERVAL);
      }
    } catch (InterruptedException _) {
      // Closed.
    }
  }

  /** Each function's candidates, newest first. */
  Map<FunctionId, List<Candidate>> candidates() {
    return candidates;
  }

  /** Why each broken file is so, by its path in the folder. */
  public Map<String, String> faults() {
    return faults;
  }

  /**
   * Takes in every change that was made before this call. Callers that wait together share a scan.
   */
  public void refresh() throws InterruptedException {
    long askedNanos = System.nanoTime();
    lock.lockInterruptibly();
    try {
      if (scanStartNanos - askedNanos <= 0) {
        scanStartNanos = System.nanoTime();
        scan();
      }
    } finally {
      lock.unlock();
    }
  }

  private void scan() {
    FunctionFolder.Listing listing = folder.list();
    forgetAllBut(listing);
    var found = new HashMap<>(listing.faults());
    for (FunctionFolder.Entry entry : listing.entries()) {
      Watched file =
          watched
              .computeIfAbsent(entry.id(), _ -> new TreeMap<>())
              .computeIfAbsent(entry.file(), _ -> new Watched(entry));
      takeCheck(file);
      if (file.files == null || file.files.areStale()) {
        read(file);
      }
      if (file.fault != null) {
        found.put(entry.file(), file.fault);
      }
    }
    var newestFirst = new HashMap<FunctionId, List<Candidate>>();
    watched.forEach(
        (id, files) ->
            newestFirst.put(
                id,
                files.values().stream()
                    .flatMap(Watched::candidates)
                    .sorted(Comparator.comparingInt(each -> -each.version.number()))
                    .toList()));
    candidates = newestFirst;
    report(found);
    startChecks();
  }

  /** What lies in a folder that cannot be listed for now is kept. */
  private void forgetAllBut(FunctionFolder.Listing listing) {
    Set<Path> listed =
        listing.entries().stream().map(FunctionFolder.Entry::file).collect(Collectors.toSet());
    List<Watched> gone =
        all()
            .filter(
                file ->
                    !listed.contains(file.entry.file())
                        && listing.faults().keySet().stream()
                            .noneMatch(file.entry.file()::startsWith))
            .toList();
    for (Watched file : gone) {
      file.candidates().forEach(candidate -> retire(candidate.version));
      requireNonNull(watched.get(file.entry.id())).remove(file.entry.file());
    }
    watched.values().removeIf(Map::isEmpty);
    if (!gone.isEmpty()) {
      // One of them may have lacked room, or its number.
      all().filter(file -> file.fault != null).forEach(file -> file.files = null);
    }
  }

  private Stream<Watched> all() {
    return watched.values().stream().flatMap(files -> files.values().stream());
  }

  private void takeCheck(Watched file) {
    if (file.next == null || file.next.version.isUnchecked()) {
      return;
    }
    FunctionVersion checked = file.next.version;
    file.next = null;
    file.fault = checked.fault();
    if (checked.isCallable()) {
      Stream.ofNullable(file.lastGood).forEach(this::retire);
      file.lastGood = checked;
    } else {
      retire(checked);
    }
  }

  private void retire(FunctionVersion version) {
    quota.remove(version);
    version.retire();
  }

  private void read(Watched file) {
    FunctionId id = file.entry.id();
    List<FunctionVersion> held = file.candidates().map(Candidate::version).toList();
    held.forEach(quota::remove);
    var files = new FunctionFiles(folder.root(), file.entry.file(), quota.roomBytes(id.owner()));
    FunctionVersion read = null;
    String fault = null;
    try {
      Definition definition =
          new DefinitionParser(settings.limits(), uploads).parse(files.read(settings.limits()));
      quota.requireRoom(id, definition);
      read = new FunctionVersion(id, numberOf(file, definition), definition);
    } catch (Problem problem) {
      fault = problem.detail();
    } catch (RuntimeException e) {
      LOG.error("Reading {} failed", file.entry.file(), e);
      fault = Problem.internal().detail();
    } finally {
      held.forEach(quota::add);
    }
    // What changed or went while it was read may be a mix, and is left to the next scan.
    if (!files.haveChanged() && Files.exists(file.entry.path(), LinkOption.NOFOLLOW_LINKS)) {
      file.files = files;
      file.fault = fault;
      if (read != null) {
        offer(file, read);
      }
    }
  }

  private int numberOf(Watched file, Definition definition) {
    Integer named = file.entry.number();
    int number = requireNonNullElse(definition.number(), requireNonNullElse(named, 1));
    if (named != null && named != number) {
      throw Problem.request(
          "version", "Its name says version %d, but its 'version' is %d.".formatted(named, number));
    }
    for (Watched other : requireNonNull(watched.get(file.entry.id())).values()) {
      if (other != file && other.candidates().anyMatch(each -> each.version.number() == number)) {
        throw Problem.request(
            "version",
            "Version %d is already %s. Give it another 'version'."
                .formatted(number, folder.root().relativize(other.entry.file())));
      }
    }
    return number;
  }

  private void offer(Watched file, FunctionVersion read) {
    if (file.next != null && isSame(file.next.version, read)) {
      return;
    }
    Stream.ofNullable(file.next).forEach(replaced -> retire(replaced.version));
    file.next = null;
    if (file.lastGood == null || !isSame(file.lastGood, read)) {
      boolean justPublished = file.entry.published() && file.lastGood == null;
      file.next = new Candidate(read, justPublished || !candidates.containsKey(read.id()));
      quota.add(read);
    }
  }

  private static boolean isSame(FunctionVersion a, FunctionVersion b) {
    return a.number() == b.number()
        && a.definition().fingerprint().equals(b.definition().fingerprint());
  }

  private void report(Map<Path, String> found) {
    var byName = new TreeMap<String, String>();
    found.forEach((path, fault) -> byName.put(folder.root().relativize(path).toString(), fault));
    byName.forEach(
        (name, fault) -> {
          if (!fault.equals(faults.get(name))) {
            LOG.atWarn()
                .addKeyValue("file", oneLine(name))
                .log("A function's file is broken: {}", oneLine(fault));
          }
        });
    faults = byName;
  }

  private static String oneLine(String text) {
    return text.replaceAll("\\p{Cntrl}+", " ");
  }

  /** Every function's newest version goes before any older one. */
  private void startChecks() {
    Stream.concat(
            candidates.values().stream().flatMap(own -> own.stream().limit(1)),
            candidates.values().stream().flatMap(List::stream))
        .map(Candidate::version)
        .filter(version -> version.isUnchecked() && beingChecked.add(version))
        .forEach(version -> Thread.startVirtualThread(() -> check(version)));
  }

  private void check(FunctionVersion version) {
    checks.acquireUninterruptibly();
    try {
      if (!version.isRetired()) {
        version.check(checker);
      }
    } catch (Problem | InterruptedException _) {
      // The next scan tries again.
    } finally {
      checks.release();
      beingChecked.remove(version);
    }
  }

  /**
   * A file of a function.
   *
   * @param fingerprint null if the file is broken
   */
  record Stored(FunctionFolder.Entry entry, int number, @Nullable String fingerprint) {}

  /** A function's files as the last scan saw them, oldest first. */
  List<Stored> filesOf(FunctionId id) {
    return locked(
        () ->
            watched.getOrDefault(id, Map.of()).values().stream()
                .map(
                    file ->
                        new Stored(
                            file.entry,
                            file.number(),
                            file.candidates()
                                .findFirst()
                                .filter(_ -> file.fault == null)
                                .map(first -> first.version.definition().fingerprint())
                                .orElse(null)))
                .sorted(Comparator.comparingInt(Stored::number))
                .toList());
  }

  void requireRoom(FunctionId id, Definition definition) {
    var _ =
        locked(
            () -> {
              quota.requireRoom(id, definition);
              return quota;
            });
  }

  Catalog.Usage usage(Tenant owner) {
    return locked(() -> new Catalog.Usage(quota.functions(owner), quota.bytes(owner)));
  }

  private <T> T locked(Supplier<T> reader) {
    lock.lock();
    try {
      return reader.get();
    } finally {
      lock.unlock();
    }
  }

  @Override
  public void close() {
    poller.interrupt();
  }
}
