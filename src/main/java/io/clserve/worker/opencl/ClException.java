package io.clserve.worker.opencl;

import io.clserve.shared.model.DeviceInfo;
import java.util.function.Function;
import org.jocl.CL;

/** A failed OpenCL call. */
public final class ClException extends RuntimeException {
  private final int status;

  ClException(String function, int status) {
    super(
        "%s returned %s (%d)"
            .formatted(
                function,
                status == -9999 ? "NVIDIA's illegal-access error" : CL.stringFor_errorCode(status),
                status));
    this.status = status;
  }

  ClException(int status, String message) {
    super(message, null, false, false);
    this.status = status;
  }

  /** OpenCL's error code. */
  public int status() {
    return status;
  }

  static void check(String function, int status) {
    if (status != CL.CL_SUCCESS) {
      throw new ClException(function, status);
    }
  }

  /** Calls a function that reports its status through its last argument. */
  static <T> T create(String function, Function<int[], T> call) {
    var status = new int[1];
    T created = call.apply(status);
    check(function, status[0]);
    return created;
  }

  public boolean isOutOfMemory() {
    return status == CL.CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL.CL_OUT_OF_HOST_MEMORY;
  }

  /**
   * Whether an allocation failed for lack of room. Intel's drivers say CL_OUT_OF_RESOURCES for
   * that, which on NVIDIA's means a broken context.
   */
  public boolean isDeviceFull(DeviceInfo device) {
    return isOutOfMemory() || (isOutOfResources() && !device.isNvidia());
  }

  public boolean isOutOfResources() {
    return status == CL.CL_OUT_OF_RESOURCES;
  }

  public boolean isBadWorkSize() {
    return status == CL.CL_INVALID_WORK_GROUP_SIZE
        || status == CL.CL_INVALID_WORK_ITEM_SIZE
        || status == CL.CL_INVALID_GLOBAL_WORK_SIZE
        || status == CL.CL_INVALID_GLOBAL_OFFSET
        || status == CL.CL_INVALID_VALUE;
  }

  public boolean isBadOptions() {
    return status == CL.CL_INVALID_BUILD_OPTIONS
        || status == CL.CL_INVALID_COMPILER_OPTIONS
        || status == CL.CL_INVALID_LINKER_OPTIONS;
  }
}
