package io.clserve.worker.opencl;

import io.clserve.shared.model.ImageFormat;
import io.clserve.shared.protocol.BatchCommand.ChannelFormat;
import io.clserve.shared.protocol.BatchCommand.NewImage;
import java.lang.foreign.MemorySegment;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_buffer_region;
import org.jocl.cl_image_desc;
import org.jocl.cl_image_format;
import org.jocl.cl_mem;
import org.jspecify.annotations.Nullable;

/** A buffer or an image. Its first contents are whatever the device held. */
public final class Memory extends Handle<cl_mem> {
  private Memory(cl_mem handle) {
    super(handle, "clReleaseMemObject", CL::clReleaseMemObject);
  }

  public static Memory buffer(Context context, long bytes) {
    return new Memory(
        ClException.create(
            "clCreateBuffer",
            status ->
                CL.clCreateBuffer(context.handle(), CL.CL_MEM_READ_WRITE, bytes, null, status)));
  }

  /** A buffer backed by native memory of the host, which must outlive it. */
  public static Memory over(Context context, MemorySegment host) {
    return new Memory(
        ClException.create(
            "clCreateBuffer",
            status ->
                CL.clCreateBuffer(
                    context.handle(),
                    CL.CL_MEM_READ_WRITE | CL.CL_MEM_USE_HOST_PTR,
                    host.byteSize(),
                    pointerTo(host),
                    status)));
  }

  /** A range of this buffer, as a buffer. Its offset must have the device's alignment. */
  public Memory part(long offset, long bytes) {
    return new Memory(
        ClException.create(
            "clCreateSubBuffer",
            status ->
                CL.clCreateSubBuffer(
                    handle(),
                    CL.CL_MEM_READ_WRITE,
                    CL.CL_BUFFER_CREATE_TYPE_REGION,
                    new cl_buffer_region(offset, bytes),
                    status)));
  }

  public static Memory image(Context context, ImageFormat image, boolean readOnly) {
    var description = new cl_image_desc();
    description.image_type = image.kind().code();
    for (int axis = 0; axis < image.extent().size(); axis++) {
      long pixels = image.extent().get(axis);
      switch (image.kind().axes().get(axis)) {
        case "width" -> description.image_width = pixels;
        case "height" -> description.image_height = pixels;
        case "depth" -> description.image_depth = pixels;
        default -> description.image_array_size = pixels;
      }
    }
    return image(
        context,
        readOnly ? CL.CL_MEM_READ_ONLY : CL.CL_MEM_READ_WRITE,
        new ChannelFormat(image.order().code(), image.channelType().code()),
        description);
  }

  /**
   * An image as a remote context orders it.
   *
   * @param buffer null unless its pixels lie in one
   */
  public static Memory image(Context context, NewImage order, @Nullable Memory buffer) {
    cl_image_desc description = ImageType.of(order.type()).describe(order.size());
    description.buffer = buffer == null ? null : buffer.handle();
    return image(context, order.flags(), order.format(), description);
  }

  private static Memory image(
      Context context, long access, ChannelFormat channels, cl_image_desc description) {
    var format = new cl_image_format();
    format.image_channel_order = channels.order();
    format.image_channel_data_type = channels.type();
    return new Memory(
        ClException.create(
            "clCreateImage",
            status ->
                CL.clCreateImage(context.handle(), access, format, description, null, status)));
  }

  /** The size of an image's pixel. */
  public long pixelBytes() {
    return new Query(
            "clGetImageInfo",
            (name, size, value, returned) ->
                CL.clGetImageInfo(handle(), name, size, value, returned))
        .number(CL.CL_IMAGE_ELEMENT_SIZE);
  }

  /**
   * JOCL takes only the address from a direct buffer, so a short one stands for memory of any size.
   */
  static Pointer pointerTo(MemorySegment host) {
    return Pointer.to(host.asSlice(0, 1).asByteBuffer());
  }
}
