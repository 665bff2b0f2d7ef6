package io.clserve.worker;

import io.clserve.shared.protocol.BatchCommand;
import io.clserve.worker.opencl.ClStatus;
import io.clserve.worker.opencl.Sampler;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** A remote context's objects, by the handles that its client chose. */
final class ContextObjects {
  private static final int MAX_OBJECTS = 1 << 16;

  /** A driver keeps a program's code, and often files, for as long as it is loaded. */
  private static final int MAX_PROGRAMS = 1024;

  /** What a handle stands for. */
  interface Held {
    void release();
  }

  record HeldSampler(Sampler sampler) implements Held {
    @Override
    public void release() {
      sampler.close();
    }
  }

  private final Map<Long, Held> byId = new HashMap<>();
  private int programs;

  /** Creates an object, if the handle is free and there is room for one more. */
  <T extends Held> T add(long id, Supplier<T> create) {
    if (id == BatchCommand.NONE || byId.containsKey(id)) {
      throw ClStatus.INVALID_VALUE.because("The handle %d is not free", id);
    }
    if (byId.size() == MAX_OBJECTS) {
      throw ClStatus.OUT_OF_RESOURCES.because("A context can hold %d objects", MAX_OBJECTS);
    }
    T created = create.get();
    byId.put(id, created);
    return created;
  }

  ContextProgram addProgram(long id, Supplier<ContextProgram> load) {
    if (programs == MAX_PROGRAMS) {
      throw ClStatus.OUT_OF_RESOURCES.because("A context can hold %d programs", MAX_PROGRAMS);
    }
    ContextProgram program = add(id, load);
    programs++;
    return program;
  }

  ContextMemory buffer(long id) {
    if (byId.get(id) instanceof ContextMemory memory && !memory.isImage()) {
      return memory;
    }
    throw ClStatus.INVALID_MEM_OBJECT.because("There is no buffer %d", id);
  }

  ContextMemory image(long id) {
    if (byId.get(id) instanceof ContextMemory memory && memory.isImage()) {
      return memory;
    }
    throw ClStatus.INVALID_MEM_OBJECT.because("There is no image %d", id);
  }

  HeldSampler sampler(long id) {
    return find(id, HeldSampler.class, "sampler", ClStatus.INVALID_SAMPLER);
  }

  ContextProgram program(long id) {
    return find(id, ContextProgram.class, "program", ClStatus.INVALID_PROGRAM);
  }

  ContextKernel kernel(long id) {
    return find(id, ContextKernel.class, "kernel", ClStatus.INVALID_KERNEL);
  }

  private <T> T find(long id, Class<T> type, String kind, ClStatus missing) {
    Held held = byId.get(id);
    if (!type.isInstance(held)) {
      throw missing.because("There is no %s %d", kind, id);
    }
    return type.cast(held);
  }

  @SuppressWarnings("ReferenceEquality")
  boolean holds(long id, Held object) {
    return byId.get(id) == object;
  }

  /** No command may be pending. */
  void release(long id) {
    Held held = byId.remove(id);
    if (held == null) {
      throw ClStatus.INVALID_VALUE.because("There is no object %d", id);
    }
    programs -= held instanceof ContextProgram ? 1 : 0;
    held.release();
  }

  void releaseAll() {
    List.copyOf(byId.keySet()).forEach(this::release);
  }
}
