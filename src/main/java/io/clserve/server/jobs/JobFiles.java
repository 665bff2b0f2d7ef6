package io.clserve.server.jobs;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.clserve.server.executions.TaskResult;
import io.clserve.server.formats.JsonOutput;
import io.clserve.server.memory.Segment;
import io.clserve.server.memory.SegmentPool;
import io.clserve.server.memory.SegmentRange;
import io.clserve.server.programs.DurableFiles;
import io.clserve.server.requests.Body;
import io.clserve.shared.model.Tenant;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/**
 * One job on disk. Its files are named by its id:
 *
 * <ul>
 *   <li>{@code .request}, until it ends: the header, the body's description and the body.
 *   <li>{@code .checkpoints}: what its task has finished, a frame at a time.
 *   <li>{@code .end}: the header, how it ended, and any result.
 *   <li>An empty one for each {@link Mark}.
 * </ul>
 *
 * <p>The request and the end appear whole and synced. The others outlive the process, but perhaps
 * not a power cut.
 */
final class JobFiles {
  private static final Logger LOG = LoggerFactory.getLogger(JobFiles.class);
  private static final String REQUEST = "request";
  private static final String CHECKPOINTS = "checkpoints";
  private static final String END = "end";

  /** A fact about a job that must be known after a restart. */
  enum Mark {
    /** The server or a device is working on it, so it may be the cause if the server dies. */
    BUSY,
    /** The server has died once while it was busy. */
    SUSPECT,
    STOP,
    CANCEL,
    FETCHED
  }

  /**
   * What a job's files say of it.
   *
   * @param end null if it has yet to run to its end
   */
  record Summary(JobHeader header, @Nullable JobEnd end) {}

  private record StoredBody(Body.Kind kind, long bytes, List<Body.Part> parts) {}

  private final Path folder;
  final String id;

  @GuardedBy("this")
  private final Set<Mark> marks = EnumSet.noneOf(Mark.class);

  /** Where the last whole checkpoint ends. */
  @GuardedBy("this")
  private long checkpointBytes;

  @GuardedBy("this")
  private boolean isRemoved;

  JobFiles(Path folder, String id) {
    this.folder = folder;
    this.id = id;
  }

  private Path file(String suffix) {
    return folder.resolve(id + "." + suffix);
  }

  private Path file(Mark mark) {
    return file(mark.name().toLowerCase(Locale.ROOT));
  }

  boolean exist() {
    return Files.exists(file(REQUEST)) || Files.exists(file(END));
  }

  long bytes() {
    return Stream.of(REQUEST, CHECKPOINTS, END)
        .mapToLong(suffix -> file(suffix).toFile().length())
        .sum();
  }

  static List<MemorySegment> requestFrames(JobHeader header, Body body) {
    var description = new StoredBody(body.kind(), body.bytes().byteSize(), body.parts());
    return List.of(Frames.json(header), Frames.json(description), body.bytes());
  }

  static List<MemorySegment> endFrames(JobHeader header, JobEnd end, @Nullable TaskResult result) {
    var frames = new ArrayList<>(List.of(Frames.json(header), Frames.json(end)));
    if (result != null) {
      frames.addAll(StoredResult.frames(result));
    }
    return frames;
  }

  void writeRequest(List<MemorySegment> frames) throws IOException {
    DurableFiles.replace(file(REQUEST), true, out -> Frames.write(frames, out));
  }

  /** Only a job that has ended can be removed, so this need not lock that out. */
  void writeEnd(List<MemorySegment> frames) throws IOException {
    DurableFiles.replace(file(END), true, out -> Frames.write(frames, out));
    removeRequest();
  }

  /** Takes over the files of a server that has ended. */
  synchronized Summary open() throws IOException {
    marks.addAll(Arrays.stream(Mark.values()).filter(mark -> Files.exists(file(mark))).toList());
    boolean hasEnded = Files.exists(file(END));
    try (var in = new Frames.Reader(file(hasEnded ? END : REQUEST))) {
      var summary = new Summary(header(in), hasEnded ? in.json(JobEnd.class) : null);
      if (hasEnded) {
        removeRequest();
      }
      return summary;
    }
  }

  private JobHeader header(Frames.Reader in) throws IOException {
    JsonNode json = in.json(JsonNode.class);
    if (json.path("format").asInt(0) != JobHeader.FORMAT) {
      throw new IOException("a later release wrote it, in format " + json.path("format"));
    }
    if (!id.equals(json.path("id").asString(""))) {
      throw new Frames.Damaged("it holds another job");
    }
    return JsonOutput.MAPPER.treeToValue(json, JobHeader.class);
  }

  Body readBody(SegmentPool memory) throws IOException, InterruptedException {
    try (var in = new Frames.Reader(file(REQUEST))) {
      Tenant tenant = header(in).tenant();
      StoredBody stored = in.json(StoredBody.class);
      try (Segment segment = memory.take(tenant, stored.bytes)) {
        in.into(segment.memory().asSlice(0, stored.bytes));
        return new Body(
            stored.kind, tenant, new SegmentRange(segment.retain(), 0, stored.bytes), stored.parts);
      }
    }
  }

  TaskResult readResult(SegmentPool memory) throws IOException, InterruptedException {
    try (var in = new Frames.Reader(file(END))) {
      Tenant tenant = header(in).tenant();
      in.json(JobEnd.class);
      return StoredResult.read(in, memory, tenant);
    }
  }

  /** Those up to the first that is not whole, whose work is simply done again. */
  synchronized List<byte[]> readCheckpoints() {
    var checkpoints = new ArrayList<byte[]>();
    if (Files.exists(file(CHECKPOINTS))) {
      try (var in = new Frames.Reader(file(CHECKPOINTS))) {
        while (in.hasNext()) {
          checkpoints.add(in.bytes());
        }
      } catch (IOException e) {
        LOG.warn(
            "Job {} goes on from {} checkpoints, since no more can be read: {}",
            id,
            checkpoints.size(),
            e.getMessage());
      }
    }
    checkpointBytes = Frames.fileBytes(checkpoints.stream().map(MemorySegment::ofArray).toList());
    return checkpoints;
  }

  synchronized void addCheckpoint(List<MemorySegment> frames) throws IOException {
    try (var file = new RandomAccessFile(file(CHECKPOINTS).toFile(), "rw")) {
      file.setLength(checkpointBytes);
      file.seek(checkpointBytes);
      Frames.write(frames, new FileOutputStream(file.getFD()));
      checkpointBytes = file.length();
    }
  }

  synchronized void removeCheckpoints() {
    FileUtils.deleteQuietly(file(CHECKPOINTS).toFile());
  }

  synchronized boolean has(Mark mark) {
    return marks.contains(mark);
  }

  /** A mark that cannot be written fails nothing. */
  synchronized void mark(Mark mark, boolean isSet) {
    if (isRemoved || !(isSet ? marks.add(mark) : marks.remove(mark))) {
      return;
    }
    try {
      if (isSet) {
        Files.createFile(file(mark));
      } else {
        Files.deleteIfExists(file(mark));
      }
    } catch (IOException e) {
      LOG.warn("A mark of job {} cannot be changed: {}", id, e.toString());
    }
  }

  /**
   * Counts the last server's death against it, if it was busy, and says whether that is its second.
   */
  synchronized boolean countCrash() throws IOException {
    if (marks.containsAll(List.of(Mark.BUSY, Mark.SUSPECT))) {
      return true;
    }
    if (marks.remove(Mark.BUSY)) {
      // One step, so that a death here is not counted twice.
      Files.move(file(Mark.BUSY), file(Mark.SUSPECT), StandardCopyOption.ATOMIC_MOVE);
      marks.add(Mark.SUSPECT);
    }
    return false;
  }

  /** Removes all that it needs only to run. */
  synchronized void removeRequest() {
    FileUtils.deleteQuietly(file(REQUEST).toFile());
    removeCheckpoints();
    EnumSet.complementOf(EnumSet.of(Mark.FETCHED)).forEach(mark -> mark(mark, false));
  }

  /** The end goes after the request, which alone would run again. */
  synchronized void remove() {
    removeRequest();
    FileUtils.deleteQuietly(file(END).toFile());
    mark(Mark.FETCHED, false);
    isRemoved = true;
  }
}
