package io.clserve.server.memory;

import io.clserve.shared.linux.MemoryFile;
import io.clserve.shared.model.Tenant;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;

/** Shared memory that one request of one tenant holds. */
public final class Segment implements AutoCloseable {
  /** A process that has the segment mapped. */
  public interface User {
    /** Whether it was killed, and so may be anywhere in its work. */
    boolean isKilled();

    boolean isAlive();

    void detach(long segment);
  }

  private static final AtomicLong IDS = new AtomicLong();

  private final long id = IDS.incrementAndGet();
  final Tenant tenant;
  private final MemoryFile file;
  private final SegmentPool owner;
  private final Set<User> users = ConcurrentHashMap.newKeySet();
  private final AtomicInteger holders = new AtomicInteger();
  private final Queue<Runnable> onReturn = new ConcurrentLinkedQueue<>();

  Segment(SegmentPool owner, Tenant tenant, long bytes) {
    this.owner = owner;
    this.tenant = tenant;
    this.file = MemoryFile.allocate(bytes);
  }

  public long id() {
    return id;
  }

  public int descriptor() {
    return file.descriptor();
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

  /** Ties something else that the request holds to this use of the segment. */
  public void whenReturned(Runnable release) {
    onReturn.add(release);
  }

  @Override
  public void close() {
    if (holders.decrementAndGet() == 0) {
      List<Runnable> releases = List.copyOf(onReturn);
      onReturn.clear();
      // A killed worker that is stuck in its driver could still write here.
      if (users.stream().anyMatch(user -> user.isKilled() && user.isAlive())) {
        destroy();
      } else {
        owner.keep(this);
      }
      releases.forEach(Runnable::run);
    }
  }

  public boolean isAttachedTo(User user) {
    return users.contains(user);
  }

  public void attachedTo(User user) {
    users.removeIf(other -> !other.isAlive());
    users.add(user);
  }

  void destroy() {
    users.forEach(user -> user.detach(id));
    file.close();
  }
}
