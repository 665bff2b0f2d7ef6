package io.clserve.server.sensors;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads an NVIDIA GPU through NVML, the library behind {@code nvidia-smi}. For one thread. */
final class NvmlSensor implements Sensor {
  static final String LIBRARY = "libnvidia-ml.so.1";

  private static final int SUCCESS = 0;
  private static final int FUNCTION_NOT_FOUND = 13;
  private static final int TEMPERATURE_OF_DIE = 0;

  /** {@code nvmlMemory_v2_t} is five words: version, total, reserved, free and used. */
  private static final int MEMORY_V2_BYTES = 40;

  private static final int MEMORY_V2_VERSION = MEMORY_V2_BYTES | (2 << 24);

  /** Every argument here is an integer or a pointer, so it travels in a register. */
  private static final MethodHandle CALL =
      Linker.nativeLinker()
          .downcallHandle(FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG));

  private record Memory(@Nullable Long total, @Nullable Long free, @Nullable Long used) {}

  private final String library;
  private final String uuid;
  private @Nullable SymbolLookup functions;
  private long device;

  /** Touches no library yet, since loading it can block too. */
  NvmlSensor(String library, String uuid) {
    this.library = library;
    this.uuid = uuid;
  }

  @Override
  public Readings read() throws IOException {
    try (var arena = Arena.ofConfined()) {
      MemorySegment out = arena.allocate(MEMORY_V2_BYTES, Long.BYTES);
      if (device == 0) {
        device = find(arena, out);
      }
      Memory memory = memory(out);
      long to = out.address();
      return new Readings(
          Readings.scaled(number(call("nvmlDeviceGetUtilizationRates", device, to, 0), out), 100),
          memory.total,
          memory.used,
          memory.free,
          Readings.scaled(
              number(call("nvmlDeviceGetTemperature", device, TEMPERATURE_OF_DIE, to), out), 1),
          Readings.scaled(number(call("nvmlDeviceGetPowerUsage", device, to, 0), out), 1000));
    }
  }

  /** By UUID, because OpenCL and NVML may number the GPUs differently. */
  private long find(Arena arena, MemorySegment out) throws IOException {
    int status = call("nvmlInit_v2", 0, 0, 0);
    if (status != SUCCESS) {
      throw new IOException("nvmlInit_v2 gave NVML error " + status);
    }
    for (String kind : List.of("GPU-", "MIG-")) {
      long name = arena.allocateFrom(kind + uuid).address();
      if (call("nvmlDeviceGetHandleByUUID", name, out.address(), 0) == SUCCESS) {
        return out.get(JAVA_LONG, 0);
      }
    }
    call("nvmlShutdown", 0, 0, 0);
    throw new IOException("NVML knows no GPU with the UUID " + uuid);
  }

  private Memory memory(MemorySegment out) throws IOException {
    out.set(JAVA_INT, 0, MEMORY_V2_VERSION);
    if (call("nvmlDeviceGetMemoryInfo_v2", device, out.address(), 0) == SUCCESS) {
      return new Memory(word(out, 1), word(out, 3), word(out, 4));
    }
    // Older drivers have only this one, which counts their own reserve as used.
    return call("nvmlDeviceGetMemoryInfo", device, out.address(), 0) == SUCCESS
        ? new Memory(word(out, 0), word(out, 1), word(out, 2))
        : new Memory(null, null, null);
  }

  private static long word(MemorySegment struct, int index) {
    return struct.getAtIndex(JAVA_LONG, index);
  }

  private static @Nullable Long number(int status, MemorySegment out) {
    return status == SUCCESS ? Integer.toUnsignedLong(out.get(JAVA_INT, 0)) : null;
  }

  private int call(String function, long first, long second, long third) throws IOException {
    Optional<MemorySegment> address = functions().find(function);
    try {
      return address.isEmpty()
          ? FUNCTION_NOT_FOUND
          : (int) CALL.invokeExact((MemorySegment) address.get(), first, second, third);
    } catch (Throwable e) {
      throw new IllegalStateException("Calling " + function, e);
    }
  }

  private SymbolLookup functions() throws IOException {
    if (functions == null) {
      try {
        functions = SymbolLookup.libraryLookup(library, Arena.global());
      } catch (IllegalArgumentException e) {
        throw new IOException(
            library + " cannot be loaded (a container needs the driver capability 'utility')", e);
      }
    }
    return functions;
  }
}
