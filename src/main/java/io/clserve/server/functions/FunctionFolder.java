package io.clserve.server.functions;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Ids;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;

/**
 * The folder of functions. People write {@code [OWNER.]NAME[.N].yaml} or {@code
 * OWNER/NAME[.N].yaml}, also as JSON. A published version is a folder {@code OWNER/NAME.N}, which
 * one rename adds or removes. Names that start with a dot are the server's, git's and Kubernetes'.
 */
@Component
public final class FunctionFolder {
  static final String PUBLISHED_FILE = "function.json";

  private static final Logger LOG = LoggerFactory.getLogger(FunctionFolder.class);
  private static final String STEM =
      "(?<name>%s)(?:\\.(?<number>%s))?".formatted(FunctionId.NAME, FunctionId.NUMBER);
  private static final Pattern OWNER = Pattern.compile(FunctionId.OWNER);
  private static final Pattern IN_OWNERS_FOLDER = Pattern.compile(STEM);
  private static final Pattern AT_TOP =
      Pattern.compile("(?:(?<owner>%s)\\.)??%s".formatted(FunctionId.OWNER, STEM));
  private static final Pattern EXTENSION = Pattern.compile("\\.(json|ya?ml)$");
  private static final String PARTIAL = ".partial";
  private static final String PROBE = ".probe-";

  /**
   * A file that defines a version.
   *
   * @param number null if its name has none
   * @param published whether it has a folder of its own
   */
  record Entry(Path file, FunctionId id, @Nullable Integer number, boolean published) {
    /** What stands for it in its owner's folder. */
    Path path() {
      return published ? requireNonNull(file.getParent()) : file;
    }
  }

  /**
   * What the folder holds.
   *
   * @param faults why a file is no entry, or a folder could not be listed
   */
  record Listing(List<Entry> entries, Map<Path, String> faults) {}

  /** Something done while no other thread or replica changes the folder. */
  interface Change<T> {
    T make() throws IOException, InterruptedException;
  }

  /** Fills a new version's folder. */
  interface Contents {
    void writeTo(Path folder) throws IOException;
  }

  private final Path root;

  /** A file lock keeps only processes apart. */
  private final ReentrantLock changing = new ReentrantLock(true);

  FunctionFolder(Settings settings) {
    root = settings.functionsDir().toAbsolutePath().normalize();
  }

  Path root() {
    return root;
  }

  Listing list() {
    var listing = new Listing(new ArrayList<>(), new HashMap<>());
    for (Path child : children(root, listing)) {
      String name = child.getFileName().toString();
      if (!Files.isDirectory(child)) {
        addFile(child, null, listing);
      } else if (OWNER.matcher(name).matches()) {
        listOwn(child, FunctionId.ownerSpelt(name), listing);
      }
    }
    return listing;
  }

  private static void listOwn(Path folder, Tenant owner, Listing listing) {
    for (Path child : children(folder, listing)) {
      Matcher stem = IN_OWNERS_FOLDER.matcher(child.getFileName().toString());
      if (stem.matches() && stem.group("number") != null) {
        listing.entries.add(entry(child.resolve(PUBLISHED_FILE), owner, stem, true));
      } else {
        addFile(child, owner, listing);
      }
    }
  }

  /** At the top, where there is no owner yet, the file's name may give one. */
  private static void addFile(Path file, @Nullable Tenant owner, Listing listing) {
    Matcher extension = EXTENSION.matcher(file.getFileName().toString());
    if (!extension.find()) {
      return;
    }
    Matcher stem = (owner == null ? AT_TOP : IN_OWNERS_FOLDER).matcher(extension.replaceFirst(""));
    if (!stem.matches()) {
      listing.faults.put(
          file,
          "Its name must be NAME or NAME.VERSION, where NAME has 1 to 64 letters, digits, '-' and"
              + " '_'.");
    } else if (owner != null) {
      listing.entries.add(entry(file, owner, stem, false));
    } else {
      String spelling = requireNonNullElse(stem.group("owner"), Tenant.DEFAULT.name());
      listing.entries.add(entry(file, FunctionId.ownerSpelt(spelling), stem, false));
    }
  }

  private static Entry entry(Path file, Tenant owner, Matcher stem, boolean published) {
    String number = stem.group("number");
    return new Entry(
        file,
        new FunctionId(owner, stem.group("name")),
        number == null ? null : Integer.valueOf(number),
        published);
  }

  private static List<Path> children(Path folder, Listing listing) {
    try (Stream<Path> children = Files.list(folder)) {
      return children
          .filter(child -> !child.getFileName().toString().startsWith("."))
          .sorted()
          .toList();
    } catch (NoSuchFileException _) {
      return List.of();
    } catch (IOException | UncheckedIOException e) {
      listing.faults.put(folder, "The folder cannot be read: " + e.getMessage());
      return List.of();
    }
  }

  /** Makes the folder if need be. */
  public void requireWritable() {
    Path existing = root;
    while (!Files.exists(existing)) {
      existing = requireNonNull(existing.getParent());
    }
    try {
      // Root could write in spite of the mode, which says what was meant.
      if (!Files.isDirectory(existing)
          || !Files.isWritable(existing)
          || !PosixFilePermissions.toString(Files.getPosixFilePermissions(existing))
              .contains("w")) {
        throw new Problem(
            Code.FUNCTIONS_READ_ONLY,
            "The folder of functions (clserve.functions-dir) is read-only. Change its files where"
                + " they come from, such as the chart's 'functions' value.");
      }
      Files.createDirectories(root);
    } catch (IOException e) {
      throw diskFault(e);
    }
  }

  /** Leaves a file, by which another replica can tell that it has the same folder. */
  public String addProbe() {
    String probe = Ids.randomHex(16);
    try {
      Files.createFile(root.resolve(PROBE + probe));
    } catch (IOException e) {
      throw diskFault(e);
    }
    return probe;
  }

  public boolean hasProbe(String probe) {
    return probe.matches("\\p{XDigit}{32}") && Files.exists(root.resolve(PROBE + probe));
  }

  public void removeProbe(String probe) {
    FileUtils.deleteQuietly(root.resolve(PROBE + probe).toFile());
  }

  <T> T exclusively(Change<T> change) throws InterruptedException {
    changing.lockInterruptibly();
    try (FileChannel lock =
            FileChannel.open(
                root.resolve(".lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        FileLock _ = lock.lock()) {
      try {
        return change.make();
      } finally {
        FileUtils.deleteQuietly(root.resolve(PARTIAL).toFile());
      }
    } catch (IOException e) {
      throw diskFault(e);
    } finally {
      changing.unlock();
    }
  }

  /**
   * Adds the next version, for one that has the folder {@link #exclusively}.
   *
   * @param highest the highest number that a file of the function has now
   */
  int add(FunctionId id, int highest, Contents contents) throws IOException {
    Path partial = emptyPartial();
    contents.writeTo(partial);
    try (Stream<Path> files = Files.walk(partial)) {
      for (Path file : files.toList()) {
        sync(file);
      }
    }
    int number = Math.max(highest, lastNumber(id)) + 1;
    if (!Integer.toString(number).matches(FunctionId.NUMBER)) {
      throw new Problem(
          Code.QUOTA_EXCEEDED,
          "The function has used up its version numbers. Publish it under another name.");
    }
    noteNumber(id, number);
    Files.move(
        partial, folderOf(id).resolve(id.name() + "." + number), StandardCopyOption.ATOMIC_MOVE);
    sync(folderOf(id));
    sync(root);
    return number;
  }

  /** Removes a version, under the same condition. The sources beside a person's file stay. */
  void remove(Entry entry, int number) throws IOException {
    noteNumber(entry.id, Math.max(number, lastNumber(entry.id)));
    Path removed = entry.path();
    Files.move(removed, emptyPartial().resolve("removed"), StandardCopyOption.ATOMIC_MOVE);
    sync(requireNonNull(removed.getParent()));
  }

  private Path emptyPartial() throws IOException {
    Path partial = root.resolve(PARTIAL);
    FileUtils.deleteDirectory(partial.toFile());
    return Files.createDirectory(partial);
  }

  /** The highest number that the function ever had, as far as the server has seen. */
  private int lastNumber(FunctionId id) throws IOException {
    Path file = lastNumberFile(id);
    return Files.exists(file) ? NumberUtils.toInt(Files.readString(file).strip()) : 0;
  }

  private void noteNumber(FunctionId id, int number) throws IOException {
    Files.createDirectories(folderOf(id));
    Path next = Files.writeString(folderOf(id).resolve(".next"), number + "\n");
    sync(next);
    Files.move(next, lastNumberFile(id), StandardCopyOption.ATOMIC_MOVE);
    sync(folderOf(id));
  }

  private Path lastNumberFile(FunctionId id) {
    return folderOf(id).resolve("." + id.name() + ".last");
  }

  private Path folderOf(FunctionId id) {
    return root.resolve(id.ownerSpelling());
  }

  private static void sync(Path fileOrFolder) throws IOException {
    try (FileChannel channel = FileChannel.open(fileOrFolder)) {
      channel.force(true);
    }
  }

  private static Problem diskFault(IOException cause) {
    LOG.error("The folder of functions cannot be written: {}", cause.toString());
    return new Problem(
        Code.REPLICA_UNAVAILABLE,
        "The server cannot write to its folder of functions, whose disk may be full. Its log has"
            + " the cause. Calls still work.");
  }
}
