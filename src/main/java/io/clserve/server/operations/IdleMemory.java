package io.clserve.server.operations;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.ThreadMXBean;
import io.clserve.shared.linux.Libc;
import java.lang.management.ManagementFactory;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.stereotype.Component;

/** Gives memory back to the system once the server has gone quiet. A JVM keeps its largest heap. */
@Component
final class IdleMemory {
  private static final long QUIET_BYTES = 2 << 20;
  private static final long WORTH_COLLECTING_BYTES = 64 << 20;

  private final ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
  private long allocatedAtLastLook;
  private long allocatedAtLastCollection;

  @Scheduled(initialDelay = 3000, fixedDelay = 3000)
  void giveBack() {
    long allocated = threads.getTotalThreadAllocatedBytes();
    if (allocated - allocatedAtLastLook < QUIET_BYTES
        && allocated - allocatedAtLastCollection > WORTH_COLLECTING_BYTES) {
      allocatedAtLastCollection = allocated;
      var vm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
      vm.setVMOption("MinHeapFreeRatio", "10");
      vm.setVMOption("MaxHeapFreeRatio", "30");
      System.gc();
      // Lets it grow again at once. A heap that is mostly full is marked without pause.
      vm.setVMOption("MaxHeapFreeRatio", "100");
      vm.setVMOption("MinHeapFreeRatio", "75");
      Libc.attempt("malloc_trim", 0);
    }
    allocatedAtLastLook = allocated;
  }
}
