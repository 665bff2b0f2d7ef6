package io.clserve.pool;

import io.clserve.linux.MemoryFile;
import io.clserve.model.Tenant;
import io.clserve.protocol.Command;
import java.lang.foreign.MemorySegment;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** Shared memory that is on loan to one request of one tenant. */
public final class Segment implements AutoCloseable {
  private static final AtomicLong IDS = new AtomicLong();

  final long id = IDS.incrementAndGet();
  final Tenant tenant;
  final MemoryFile file;
  private final SharedMemory owner;
  private final Set<Worker> attachedTo = ConcurrentHashMap.newKeySet();
  private final AtomicInteger holders = new AtomicInteger();
  private final Queue<Runnable> onReturn = new ConcurrentLinkedQueue<>();

  Segment(SharedMemory owner, Tenant tenant, long bytes) {
    this.owner = owner;
    this.tenant = tenant;
    this.file = MemoryFile.allocate(bytes);
  }

  /** At least as large as was asked for, and holding whatever the tenant's last request left. */
  public MemorySegment memory() {
    return file.memory();
  }

  /** Adds a holder, who must close it too. */
  public Segment retain() {
    holders.incrementAndGet();
    return this;
  }

  /** Ties something else that the request holds to this loan. */
  public void whenReturned(Runnable release) {
    onReturn.add(release);
  }

  @Override
  public void close() {
    if (holders.decrementAndGet() == 0) {
      while (!onReturn.isEmpty()) {
        onReturn.remove().run();
      }
      owner.giveBack(this);
    }
  }

  boolean isAttachedTo(Worker worker) {
    return attachedTo.contains(worker);
  }

  void attachedTo(Worker worker) {
    attachedTo.removeIf(other -> other.death() != null);
    attachedTo.add(worker);
  }

  void destroy() {
    attachedTo.forEach(worker -> worker.later(new Command.Detach(id)));
    file.close();
  }
}
