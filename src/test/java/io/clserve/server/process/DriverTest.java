package io.clserve.server.process;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DriverTest {
  @Test
  void neverLoadsTheProjectsOwnDriver(@TempDir Path vendors) throws IOException {
    Map<String, String> environment = Map.of("OCL_ICD_VENDORS", vendors.toString());
    Files.writeString(vendors.resolve("clserve.icd"), "/usr/local/lib/libclserve-opencl.so\n");

    assertThat(Driver.installed(environment)).isEmpty();
    Files.writeString(vendors.resolve("pocl.icd"), "libpocl.so.2\n");
    assertThat(Driver.installed(environment)).containsExactly(new Driver("libpocl.so.2"));
  }
}
