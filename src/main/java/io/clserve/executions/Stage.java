package io.clserve.executions;

import static java.util.Objects.requireNonNull;

import io.clserve.buffers.ResidentBuffer;
import io.clserve.buffers.Turn;
import io.clserve.devices.Device;
import io.clserve.pool.Caller;
import io.clserve.pool.Place;
import io.clserve.pool.Segment;
import io.clserve.pool.SharedMemory;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Where {@link Rehearsal}s get their inputs: a request's body, and copies of its resident buffers.
 * With copies they can run on any device, and can neither change a buffer nor lose it in a crash.
 */
public final class Stage implements AutoCloseable {
  private static final int ALIGNMENT = 64;

  final Executions.Services services;
  final Caller caller;
  final Segment body;
  final Map<String, ResidentBuffer> residents = new LinkedHashMap<>();
  private final Map<ResidentBuffer, Place> copies = new HashMap<>();
  private final Turn turn;
  private @Nullable Segment room;

  Stage(Executions.Services services, Caller caller, Collection<String> residentIds, Segment body) {
    this.services = services;
    this.caller = caller;
    residentIds.forEach(id -> residents.put(id, services.buffers().find(caller.tenant(), id)));
    this.body = body.retain();
    this.turn = new Turn(residents.values());
  }

  /**
   * Copies the resident buffers as the work accepted earlier leaves them, and lets later work on.
   */
  public void copyResidents(SharedMemory memory) throws InterruptedException {
    try (turn) {
      if (residents.isEmpty()) {
        return;
      }
      turn.await(caller);
      room =
          memory.take(
              caller.tenant(),
              residents.values().stream().mapToLong(Stage::space).sum(),
              services.limits().memoryWait());
      long at = 0;
      for (ResidentBuffer buffer : residents.values()) {
        var place = new Place(room, at, buffer.bytes());
        services.transfers().readPiece(caller, buffer, 0, place);
        copies.put(buffer, place);
        at += space(buffer);
      }
    }
  }

  private static long space(ResidentBuffer buffer) {
    return Math.ceilDiv(buffer.bytes(), ALIGNMENT) * ALIGNMENT;
  }

  public ResidentBuffer resident(String id) {
    return requireNonNull(residents.get(id));
  }

  public Place copyOf(ResidentBuffer buffer) {
    return requireNonNull(copies.get(buffer));
  }

  /** Only builds a request's programs, so that its rehearsal finds them ready. */
  public void build(ExecutionRequest request, Device device) throws InterruptedException {
    new StepPrograms(services, caller, request, device).build();
  }

  /** Builds and validates. */
  public Rehearsal rehearse(ExecutionRequest request, Device device) throws InterruptedException {
    return new Rehearsal(this, request, device);
  }

  @Override
  public void close() {
    turn.close();
    body.close();
    if (room != null) {
      room.close();
    }
  }
}
