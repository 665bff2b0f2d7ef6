package io.clserve.worker.opencl;

import io.clserve.shared.protocol.BatchCommand.Triple;
import java.util.Arrays;
import org.jocl.CL;
import org.jocl.cl_image_desc;

/** OpenCL's image types. */
public enum ImageType {
  IMAGE1D(CL.CL_MEM_OBJECT_IMAGE1D, 1),
  IMAGE1D_BUFFER(CL.CL_MEM_OBJECT_IMAGE1D_BUFFER, 1),
  IMAGE1D_ARRAY(CL.CL_MEM_OBJECT_IMAGE1D_ARRAY, 2),
  IMAGE2D(CL.CL_MEM_OBJECT_IMAGE2D, 2),
  IMAGE2D_ARRAY(CL.CL_MEM_OBJECT_IMAGE2D_ARRAY, 3),
  IMAGE3D(CL.CL_MEM_OBJECT_IMAGE3D, 3);

  private final int code;
  private final int axes;

  ImageType(int code, int axes) {
    this.code = code;
    this.axes = axes;
  }

  public static ImageType of(int code) {
    return Arrays.stream(values())
        .filter(type -> type.code == code)
        .findFirst()
        .orElseThrow(() -> ClStatus.INVALID_IMAGE_DESCRIPTOR.because("%d is no image type", code));
  }

  /** Its {@code cl_mem_object_type}. */
  public int code() {
    return code;
  }

  /** Describes an image whose whole region is this size. */
  cl_image_desc describe(Triple size) {
    if (size.volume() == 0 || (axes < 3 && size.z() != 1) || (axes < 2 && size.y() != 1)) {
      throw ClStatus.INVALID_IMAGE_SIZE.because("An image of %d axes has no size %s", axes, size);
    }
    var description = new cl_image_desc();
    description.image_type = code;
    description.image_width = size.x();
    description.image_height = axes == 1 || this == IMAGE1D_ARRAY ? 0 : size.y();
    description.image_depth = this == IMAGE3D ? size.z() : 0;
    description.image_array_size =
        this == IMAGE1D_ARRAY ? size.y() : this == IMAGE2D_ARRAY ? size.z() : 0;
    return description;
  }
}
