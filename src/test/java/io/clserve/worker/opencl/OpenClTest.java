package io.clserve.worker.opencl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.clserve.testing.Server;
import io.clserve.testing.Tool;
import java.util.ArrayList;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.concurrent.CompletableFuture;
import org.jocl.CL;
import org.jocl.cl_context;
import org.junit.jupiter.api.Test;

class OpenClTest {
  @Test
  void aHandleIsReleasedOnceEvenIfThatFails() {
    var released = new ArrayList<String>();
    var handle =
        new Handle<>(
            "handle",
            "clReleaseThing",
            value -> {
              released.add(value);
              return CL.CL_INVALID_VALUE;
            }) {};

    assertThatThrownBy(handle::close).hasMessage("clReleaseThing returned CL_INVALID_VALUE (-30)");
    handle.close();

    assertThat(released).containsExactly("handle");
    assertThatThrownBy(handle::handle).hasMessageContaining("is closed");
  }

  /** PoCL takes over signals that the JVM needs, so it gets a process of its own. */
  @Test
  void theTypesKeepTheirPromisesOnARealDriver() throws Exception {
    String output =
        Tool.run(
            "",
            "env",
            "-u",
            "OCL_ICD_FILENAMES",
            "OCL_ICD_VENDORS=" + Server.pocl(),
            "POCL_DEVICES=pthread basic",
            "POCL_KERNEL_CACHE=0",
            "LD_PRELOAD=" + System.getProperty("java.home") + "/lib/libjsig.so",
            Server.JAVA,
            "--enable-native-access=ALL-UNNAMED",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            OnDriver.class.getName());

    assertThat(output).contains("all held");
  }

  public static final class OnDriver {
    private OnDriver() {}

    public static void main(String[] arguments) {
      platformsGoByIndex();
      Platform platform = Platform.preferred();
      aContextIsReleasedOnce(platform);
      try (Context context = Context.create(platform, platform.devices())) {
        aKernelKnowsItsPlaceAndItsThread(context);
        aFailedCallNamesItselfAndItsStatus(context);
      }
      System.out.println("all held");
    }

    private static void platformsGoByIndex() {
      assertThat(Platform.at(0).info().name()).isEqualTo("Portable Computing Language");
      for (int index : List.of(-1, 1)) {
        assertThatThrownBy(() -> Platform.at(index))
            .isInstanceOf(NoSuchElementException.class)
            .hasMessage("There is no platform %d: the number of platforms is 1", index);
      }
    }

    private static void aContextIsReleasedOnce(Platform platform) {
      Context context = Context.create(platform, platform.devices());
      cl_context raw = context.handle();
      var query =
          new Query(
              "clGetContextInfo",
              (name, size, value, returned) ->
                  CL.clGetContextInfo(raw, name, size, value, returned));
      CL.clRetainContext(raw);
      CL.clRetainContext(raw);
      long before = query.number(CL.CL_CONTEXT_REFERENCE_COUNT);

      context.close();
      context.close();

      assertThat(query.number(CL.CL_CONTEXT_REFERENCE_COUNT)).isEqualTo(before - 1);
      assertThat(Query.optional(() -> query.number(0x7fff))).isNull();
      assertThatThrownBy(() -> Memory.buffer(context, 4)).hasMessage("This Context is closed");
    }

    private static void aKernelKnowsItsPlaceAndItsThread(Context context) {
      try (Program program =
          Program.fromSource(context, "kernel void k(global const float* x, int n) {}")) {
        program.build("-cl-kernel-arg-info");
        try (Kernel kernel = program.kernel("k")) {
          assertThat(kernel.program()).isSameAs(program);
          assertThat(kernel.devices()).hasSize(2).isEqualTo(context.devices());
          assertThat(
                  kernel.parameters().stream()
                      .map(each -> each.name() + " " + each.space() + " " + each.readOnly())
                      .findFirst())
              .contains("x global true");
          Device device = kernel.devices().getFirst();
          assertThat(kernel.info(device).workGroupSize())
              .isBetween(1L, device.info().number("max_work_group_size"));
          assertThatThrownBy(
                  CompletableFuture.supplyAsync(kernel::parameters, Thread::startVirtualThread)
                      ::join)
              .hasCauseInstanceOf(WrongThreadException.class);
        }
        assertThatThrownBy(() -> program.kernel("other"))
            .hasMessage("clCreateKernel returned CL_INVALID_KERNEL_NAME (-46)");
      }
    }

    private static void aFailedCallNamesItselfAndItsStatus(Context context) {
      assertThatThrownBy(() -> Memory.buffer(context, 0))
          .isInstanceOf(ClException.class)
          .hasMessage("clCreateBuffer returned CL_INVALID_BUFFER_SIZE (-61)");
    }
  }
}
