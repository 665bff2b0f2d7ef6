package io.clserve.worker.opencl;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import org.jocl.CL;
import org.junit.jupiter.api.Test;

class PciAddressTest {
  /** A driver that answers one query only. */
  private static Query knowing(int known, String hex) {
    return new Query(
        "clGetDeviceInfo",
        (name, _, value, size) -> {
          byte[] answer = HexFormat.of().parseHex(hex);
          if (name != known) {
            return CL.CL_INVALID_VALUE;
          }
          if (value == null) {
            size[0] = answer.length;
          } else {
            value.getByteBuffer(0, answer.length).put(answer);
          }
          return CL.CL_SUCCESS;
        });
  }

  @Test
  void readsTheStandardQuery() {
    assertThat(PciAddress.read(knowing(0x410F, "02000000c10000001f00000001000000")))
        .isEqualTo("0002:c1:1f.1");
  }

  @Test
  void readsAmdsTopologyWithItsBusUnsigned() {
    assertThat(PciAddress.read(knowing(0x4037, "01000000" + "00".repeat(17) + "c11f01")))
        .isEqualTo("0000:c1:1f.1");
  }

  @Test
  void hasNoneWhereTheDriverKnowsNeither() {
    assertThat(PciAddress.read(knowing(0, ""))).isNull();
  }
}
