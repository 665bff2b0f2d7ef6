package io.clserve.server.programs;

import io.clserve.server.devices.Device;
import io.clserve.server.settings.Limits;
import io.clserve.server.settings.Settings;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Hashes;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.stereotype.Component;
import tools.jackson.core.JacksonException;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.json.JsonMapper;

/** Stored programs: one JSON file each, in a folder for each tenant. */
@Component
final class ProgramStore {
  private static final int FORMAT = 1;
  private static final Logger LOG = LoggerFactory.getLogger(ProgramStore.class);
  private static final Pattern ID = Pattern.compile("[0-9a-f]{64}");
  private static final String SUFFIX = ".json";
  private static final JsonMapper JSON =
      JsonMapper.builder(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
                  .build())
          .build();

  /** A file's content. */
  record Entry(int format, Description description, ProgramSource program) {}

  /** The start of a file, for listing. */
  private record Summary(int format, Description description) {}

  private final Path root;
  private final Limits limits;

  ProgramStore(Settings settings) {
    root = settings.dataDir().resolve("programs");
    DurableFiles.removePartials(root);
    limits = settings.limits();
  }

  /** Stores a program, or notes one more build of it. Says whether it is new. */
  synchronized boolean put(Tenant tenant, Program program, Build build, Device device) {
    Optional<Entry> old = get(tenant, program.id());
    Description description =
        old.map(Entry::description).orElse(Description.of(program, build)).builtFor(device, build);
    if (old.isEmpty() || !description.equals(old.get().description)) {
      byte[] content = JSON.writeValueAsBytes(new Entry(FORMAT, description, program.source()));
      if (old.isEmpty()) {
        requireRoom(tenant, content.length);
      }
      try {
        DurableFiles.replace(file(tenant, program.id()), true, content);
      } catch (IOException e) {
        throw diskFault(e);
      }
    }
    return old.isEmpty();
  }

  private void requireRoom(Tenant tenant, long bytes) {
    List<File> files = files(tenant);
    if (files.size() >= limits.programs()
        || files.stream().mapToLong(File::length).sum() + bytes > limits.programsSize().toBytes()) {
      throw new Problem(
          Code.QUOTA_EXCEEDED,
          "You can store %d programs (clserve.limits.programs) of %d bytes in all (clserve.limits.programs-size). Delete some."
              .formatted(limits.programs(), limits.programsSize().toBytes()));
    }
  }

  /**
   * Empty for a damaged file too, which storing the program again replaces. One at a time, since
   * reading takes several times the source's size in heap.
   */
  synchronized Optional<Entry> get(Tenant tenant, String id) {
    return ID.matcher(id).matches()
        ? read(file(tenant, id).toFile(), Entry.class)
            .filter(
                entry ->
                    entry.format == FORMAT
                        && entry.description != null
                        && entry.program != null
                        && entry.program.id().equals(id))
        : Optional.empty();
  }

  int count(Tenant tenant) {
    return files(tenant).size();
  }

  List<Description> list(Tenant tenant) {
    return files(tenant).stream()
        .flatMap(file -> read(file, Summary.class).stream())
        .filter(summary -> summary.format == FORMAT && summary.description != null)
        .map(Summary::description)
        .toList();
  }

  private static <T> Optional<T> read(File file, Class<T> type) {
    try {
      return file.exists() ? Optional.ofNullable(JSON.readValue(file, type)) : Optional.empty();
    } catch (JacksonException _) {
      LOG.warn("The stored program {} cannot be read", file);
      return Optional.empty();
    }
  }

  synchronized boolean delete(Tenant tenant, String id) {
    try {
      return ID.matcher(id).matches() && Files.deleteIfExists(file(tenant, id));
    } catch (IOException e) {
      throw diskFault(e);
    }
  }

  private static Problem diskFault(IOException cause) {
    LOG.error("The program store cannot be written: {}", cause.toString());
    return new Problem(
        Code.REPLICA_UNAVAILABLE,
        "The server cannot write to its data folder, whose disk may be full. Nothing was changed."
            + " Executions that bring their source still work.");
  }

  private List<File> files(Tenant tenant) {
    return Stream.ofNullable(folder(tenant).toFile().listFiles((_, name) -> name.endsWith(SUFFIX)))
        .flatMap(Arrays::stream)
        .sorted()
        .toList();
  }

  private Path file(Tenant tenant, String id) {
    return folder(tenant).resolve(id + SUFFIX);
  }

  private Path folder(Tenant tenant) {
    return root.resolve(Hashes.of(List.of(tenant.name())));
  }
}
