package io.clserve.server.programs;

import io.clserve.server.settings.Settings;
import io.clserve.shared.protocol.Codec;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/**
 * Builds on disk. Each is checksummed, because a truncated binary crashes PoCL. Any fault here is
 * only a miss.
 */
@Component
final class DiskCache {
  /** Part of every key. Raise it when a {@link Build}'s form, or how it is made, changes. */
  static final String VERSION = "5";

  private static final Logger LOG = LoggerFactory.getLogger(DiskCache.class);
  private static final Codec<Build> CODEC = new Codec<>(Build.class);

  private final Path folder;
  private final long maxBytes;
  private final AtomicBoolean grown = new AtomicBoolean(true);

  DiskCache(Settings settings) {
    folder = settings.dataDir().resolve("cache");
    DurableFiles.removePartials(folder);
    maxBytes = settings.limits().cacheSize().toBytes();
  }

  Optional<Build> read(String key) {
    Path file = folder.resolve(key);
    try {
      var entry = ByteBuffer.wrap(Files.readAllBytes(file));
      if (entry.remaining() < Long.BYTES || entry.getLong() != checksum(entry.slice())) {
        return Optional.empty();
      }
      file.toFile().setLastModified(System.currentTimeMillis());
      return Optional.of(CODEC.decode(entry)).filter(build -> build.load().program().equals(key));
    } catch (IOException _) {
      return Optional.empty();
    }
  }

  void write(String key, Build build) {
    byte[] body = CODEC.encode(build);
    try {
      DurableFiles.replace(
          folder.resolve(key),
          false,
          ByteBuffer.allocate(Long.BYTES).putLong(checksum(ByteBuffer.wrap(body))).array(),
          body);
      grown.set(true);
    } catch (IOException e) {
      LOG.warn("A build could not be cached on disk: {}", e.toString());
    }
  }

  private static long checksum(ByteBuffer bytes) {
    var checksum = new CRC32C();
    checksum.update(bytes);
    return checksum.getValue();
  }

  /** Removes the least recently used entries beyond the limit. */
  @Scheduled(fixedDelay = 10_000)
  void trim() {
    record Entry(File file, long used) {}
    File[] files = grown.getAndSet(false) ? folder.toFile().listFiles() : null;
    long total = 0;
    for (Entry entry :
        Stream.ofNullable(files)
            .flatMap(Arrays::stream)
            .map(file -> new Entry(file, file.lastModified()))
            .sorted(Comparator.comparingLong(Entry::used).reversed())
            .toList()) {
      total += entry.file.length();
      if (total > maxBytes) {
        entry.file.delete();
      }
    }
  }
}
