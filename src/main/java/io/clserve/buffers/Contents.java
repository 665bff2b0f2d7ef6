package io.clserve.buffers;

import static java.util.Objects.requireNonNull;

import io.clserve.linux.MemoryFile;
import io.clserve.linux.UnixSocket;
import io.clserve.model.Code;
import io.clserve.model.Problem;
import io.clserve.model.Tenant;
import io.clserve.pool.Death;
import io.clserve.pool.Place;
import io.clserve.pool.Worker;
import io.clserve.protocol.Command;
import io.clserve.protocol.Storage;
import java.lang.foreign.MemorySegment;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Where a resident buffer's bytes are: in a worker, in a host copy, known to be zeros, or lost.
 * Methods that take a worker need the tenant's home worker on loan, which keeps them apart from
 * each other.
 */
public final class Contents {
  private static final AtomicLong HANDLES = new AtomicLong(Storage.TRANSIENT);

  private final long handle = HANDLES.incrementAndGet();
  private final String id;
  private final Tenant tenant;
  private final long bytes;
  private final HostCopies copies;

  /** Keeps a reset from coming in the middle of a save, the one use that takes no {@link Turn}. */
  private final ReentrantLock inUse = new ReentrantLock();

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

  /** Whether it would come back after a crash. */
  public boolean isRestorable() {
    return !withWriter && (zeros || copy != null);
  }

  /** Why it is gone, or null if it is not. */
  synchronized @Nullable String lostCause() {
    Worker holder = worker;
    Death death = holder == null || withWriter || isRestorable() ? null : holder.death();
    return spoiled != null
        ? spoiled
        : death == null
            ? null
            : death.sentence() + ", and the server had no copy of its latest contents";
  }

  void requireNotLost() {
    String cause = lostCause();
    if (cause != null) {
      throw new Problem(
          Code.BUFFER_LOST, "Buffer %s is lost: %s. Create it again.".formatted(id, cause));
    }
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
  void write(Worker home, long offset, Place data, boolean keepCopy) throws InterruptedException {
    if (data.bytes() == 0) {
      return;
    }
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
        copies.free(tenant, requireNonNull(target));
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

  /** Says that a run which may write it is about to be sent. */
  public synchronized void beforeWriter() {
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

  /** Makes sure that it outlives the worker, and says whether there was room for that. */
  boolean saveFrom(Worker home) throws InterruptedException {
    inUse.lock();
    try {
      if (!home.equals(worker) || isRestorable() || lostCause() != null) {
        return true;
      }
      MemoryFile target = copies.allocate(tenant, bytes);
      if (target == null) {
        return false;
      }
      try {
        home.perform(new Command.Save(handle), target.descriptor(), bytes);
        target.sealAgainstOthers();
        copy = target;
        return true;
      } catch (InterruptedException | RuntimeException e) {
        copies.free(tenant, target);
        throw e;
      }
    } finally {
      inUse.unlock();
    }
  }

  private void dropCopy() {
    MemoryFile dropped = copy;
    copy = null;
    if (dropped != null) {
      copies.free(tenant, dropped);
    }
  }
}
