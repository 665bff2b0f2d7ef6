package io.clserve.server.functions;

import io.clserve.server.formats.NativeBuffer;
import io.clserve.server.settings.Limits;
import io.clserve.shared.model.Problem;
import java.io.EOFException;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import tools.jackson.databind.node.ObjectNode;

/** Reads a function's file and those that it names, and tells later whether any has changed. */
final class FunctionFiles {
  private static final int CHUNK_BYTES = 1 << 20;

  private final Path root;
  private final Path file;
  private final Map<Path, Object> stamps = new HashMap<>();
  private final Map<Path, MemorySegment> contents = new HashMap<>();
  private long roomBytes;
  private boolean metPassingFault;

  /**
   * @param maxBytes for all of them together
   */
  FunctionFiles(Path root, Path file, long maxBytes) {
    this.root = root;
    this.file = file;
    this.roomBytes = maxBytes;
  }

  FunctionDocument read(Limits limits) {
    stamps.put(file, stamp(file));
    try {
      // Kubernetes swaps a link to a folder with all files, so these are read from the same one.
      Path real = inside(file, file.getFileName().toString());
      ObjectNode json =
          FunctionDocument.parse(bytes(real), "file", !file.toString().endsWith(".json"), limits);
      return FunctionDocument.resolve(json, name -> beside(real, name), limits);
    } catch (IOException e) {
      throw unreadable("The file", e);
    } finally {
      contents.clear();
    }
  }

  private MemorySegment beside(Path real, String name) {
    try {
      stamps.computeIfAbsent(file.resolveSibling(name), FunctionFiles::stamp);
      return bytes(inside(real.resolveSibling(name), name));
    } catch (IOException | InvalidPathException e) {
      throw unreadable(Problem.quote(name), e);
    }
  }

  private Path inside(Path path, String name) throws IOException {
    Path real = path.toRealPath();
    if (!real.startsWith(root.toRealPath()) || !Files.isRegularFile(real)) {
      throw Problem.request(
          "files",
          "%s is no plain file inside the folder of functions.".formatted(Problem.quote(name)));
    }
    return real;
  }

  /** A copy, since a file that is mapped would change under the version that serves from it. */
  private MemorySegment bytes(Path real) throws IOException {
    MemorySegment known = contents.get(real);
    if (known != null) {
      return known;
    }
    try (FileChannel channel = FileChannel.open(real)) {
      long size = channel.size();
      if (size > roomBytes) {
        throw Quota.outOfMemory(roomBytes);
      }
      roomBytes -= size;
      MemorySegment bytes = NativeBuffer.allocate(size);
      for (long at = 0; at < size; ) {
        int count =
            channel.read(bytes.asSlice(at, Math.min(CHUNK_BYTES, size - at)).asByteBuffer());
        if (count < 0) {
          throw new EOFException("it was cut short meanwhile");
        }
        at += count;
      }
      contents.put(real, bytes);
      return bytes;
    }
  }

  private Problem unreadable(String what, Exception cause) {
    metPassingFault = cause instanceof IOException && !(cause instanceof NoSuchFileException);
    return Problem.request(
        "files",
        cause instanceof NoSuchFileException
            ? what + " is missing."
            : "%s cannot be read: %s.".formatted(what, cause));
  }

  /** Whether reading them again could give something else. */
  boolean areStale() {
    return metPassingFault || haveChanged();
  }

  /** Whether any differs from what it was before it was read. */
  boolean haveChanged() {
    return stamps.entrySet().stream()
        .anyMatch(known -> !known.getValue().equals(stamp(known.getKey())));
  }

  private static Object stamp(Path path) {
    try {
      return Files.readAttributes(path, "unix:ino,size,ctime,lastModifiedTime");
    } catch (IOException e) {
      return e.getClass();
    }
  }
}
