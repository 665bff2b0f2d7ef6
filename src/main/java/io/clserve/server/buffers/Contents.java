package io.clserve.server.buffers;

import static java.util.Objects.requireNonNull;

import io.clserve.server.formats.Conversion;
import io.clserve.server.memory.SegmentRange;
import io.clserve.server.process.ExitReason;
import io.clserve.server.process.Worker;
import io.clserve.shared.linux.MemoryFile;
import io.clserve.shared.linux.UnixSocket;
import io.clserve.shared.model.Code;
import io.clserve.shared.model.Problem;
import io.clserve.shared.model.Tenant;
import io.clserve.shared.protocol.Command;
import io.clserve.shared.protocol.Storage;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Where a resident buffer's bytes are: in a worker, in a host copy, known to be zeros, or lost.
 * Methods that take a worker need the lease of the tenant's home worker, which keeps them apart
 * from each other.
 */
public final class Contents {
  private static final AtomicLong HANDLES = new AtomicLong(Storage.TRANSIENT);

  private final long handle = HANDLES.incrementAndGet();
  private final String id;
  private final Tenant tenant;
  private final long bytes;
  private final HostCopies copies;

  /**
   * Keeps a reset from coming in the middle of a save, the one use that takes no {@link
   * BufferOrder}.
   */
  private final ReentrantLock inUse = new ReentrantLock();

  private final AtomicLong version = new AtomicLong();
  private volatile @Nullable Worker worker;
  private volatile @Nullable MemoryFile copy;
  private volatile boolean zeros = true;
  private volatile boolean withWriter;
  private volatile @Nullable String spoiled;

  Contents(String id, Tenant tenant, long bytes, HostCopies copies) {
    this.id = id;
    this.tenant = tenant;
    this.bytes = bytes;
    this.copies = copies;
  }

  /** The name by which workers know it. */
  public long handle() {
    return handle;
  }

  /** Grows with every operation that may change the bytes. */
  public long version() {
    return version.get();
  }

  /** Whether it would come back after a crash. */
  public boolean isRestorable() {
    return !withWriter && (zeros || copy != null);
  }

  /** Why it is gone, or null if it is not. */
  synchronized @Nullable String lostCause() {
    Worker holder = worker;
    ExitReason exitReason =
        holder == null || withWriter || isRestorable() ? null : holder.exitReason();
    return spoiled != null
        ? spoiled
        : exitReason == null
            ? null
            : exitReason.sentence() + ", and the server had no copy of its latest contents";
  }

  void requireNotLost() {
    String cause = lostCause();
    if (cause != null) {
      throw new Problem(
          Code.BUFFER_LOST, "Buffer %s is lost: %s. Create it again.".formatted(id, cause));
    }
  }

  /** Puts data into the host copy of one that is new. */
  void startAs(Conversion data, Consumer<String> warnings) throws InterruptedException {
    MemoryFile target = copies.allocate(tenant, bytes);
    if (target == null) {
      throw new Problem(
          Code.QUOTA_EXCEEDED,
          "There is no room for a copy of %d more bytes (clserve.limits.host-copy-memory)."
              .formatted(bytes));
    }
    copy = target;
    zeros = false;
    target.sealAgainstOthers();
    data.writeTo(target.memory().asSlice(0, bytes), warnings);
  }

  /** Makes sure that the worker holds it. */
  void bringTo(Worker home) throws InterruptedException {
    requireNotLost();
    if (home.equals(worker)) {
      return;
    }
    if (!home.allocate(handle, bytes)) {
      throw new Problem(
          Code.QUOTA_EXCEEDED,
          "The device is out of memory: it has no room for a buffer of %d bytes. Delete some buffers, or use another device."
              .formatted(bytes));
    }
    MemoryFile source = copy;
    try {
      if (source != null) {
        home.perform(new Command.Restore(handle), source.descriptor(), bytes);
      }
    } catch (InterruptedException e) {
      home.later(new Command.Free(handle));
      throw e;
    }
    home.addResidentBytes(bytes);
    worker = home;
  }

  /** Overwrites a range in the worker, and in the host copy if there is or can be one. */
  void write(Worker home, long offset, SegmentRange data, boolean keepCopy)
      throws InterruptedException {
    if (data.bytes() == 0) {
      return;
    }
    version.incrementAndGet();
    boolean whole = data.bytes() == bytes;
    MemoryFile target =
        copy != null || !keepCopy || !(zeros || whole) ? copy : copies.allocate(tenant, bytes);
    boolean fresh = target != null && copy == null;
    try {
      if (fresh) {
        requireNonNull(target).sealAgainstOthers();
      }
      home.attach(data.segment());
      home.perform(
          new Command.Write(handle, offset, data.span()), UnixSocket.NO_DESCRIPTOR, data.bytes());
    } catch (InterruptedException | RuntimeException e) {
      if (fresh) {
        copies.free(requireNonNull(target));
      }
      throw e;
    }
    if (target != null) {
      MemorySegment.copy(data.memory(), 0, target.memory(), offset, data.bytes());
    }
    synchronized (this) {
      copy = target;
      zeros = false;
    }
  }

  void read(Worker home, long offset, SegmentRange piece) throws InterruptedException {
    if (piece.bytes() > 0) {
      home.attach(piece.segment());
      home.perform(
          new Command.Read(handle, offset, piece.span()), UnixSocket.NO_DESCRIPTOR, piece.bytes());
    }
  }

  /** Says that a run which may write it is about to be sent. */
  public synchronized void beforeWriter() {
    version.incrementAndGet();
    withWriter = true;
  }

  /**
   * Says how that run ended.
   *
   * @param started whether any kernel may have run
   * @param unfinished why the run left it half written, or null
   */
  public synchronized void afterWriter(boolean started, @Nullable String unfinished) {
    if (started && bytes > 0) {
      dropCopy();
      zeros = false;
      if (unfinished != null) {
        spoiled = unfinished;
      }
    }
    withWriter = false;
  }

  /** Makes it zeros that no worker holds, and gives back its memory. */
  public void reset() {
    inUse.lock();
    try {
      synchronized (this) {
        leaveWorker();
        zeros = true;
        spoiled = null;
        dropCopy();
      }
    } finally {
      inUse.unlock();
    }
  }

  /** Gives back the memory of one that is lost, and stays lost. */
  synchronized void discardIfLost() {
    spoiled = lostCause();
    if (spoiled != null) {
      leaveWorker();
    }
  }

  private void leaveWorker() {
    Worker holder = worker;
    worker = null;
    if (holder != null) {
      holder.later(new Command.Free(handle));
      holder.addResidentBytes(-bytes);
    }
  }

  /**
   * Makes sure that it outlives the worker, and says whether that could be done. One that a run is
   * writing has nothing worth saving.
   */
  boolean saveFrom(Worker home, Worker.Saver saver) throws InterruptedException {
    inUse.lock();
    try {
      if (!home.equals(worker) || withWriter || isRestorable() || lostCause() != null) {
        return true;
      }
      MemoryFile target = copies.allocate(tenant, bytes);
      if (target == null) {
        return false;
      }
      boolean saved = false;
      try {
        if (saver.save(handle, target.descriptor(), bytes)) {
          target.sealAgainstOthers();
          copy = target;
          saved = true;
        }
        return saved;
      } finally {
        if (!saved) {
          copies.free(target);
        }
      }
    } finally {
      inUse.unlock();
    }
  }

  private void dropCopy() {
    MemoryFile dropped = copy;
    copy = null;
    if (dropped != null) {
      copies.free(dropped);
    }
  }
}
