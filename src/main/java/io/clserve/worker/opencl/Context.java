package io.clserve.worker.opencl;

import io.clserve.shared.model.ChannelOrder;
import io.clserve.shared.model.ChannelType;
import io.clserve.shared.model.ImageKind;
import io.clserve.shared.protocol.BatchCommand.ChannelFormat;
import io.clserve.shared.protocol.ContextReply;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jocl.CL;
import org.jocl.cl_context;
import org.jocl.cl_context_properties;
import org.jocl.cl_device_id;
import org.jocl.cl_image_format;

/** A context over some devices of one platform. */
public final class Context extends Handle<cl_context> {
  private final List<Device> devices;

  private Context(cl_context handle, List<Device> devices) {
    super(handle, "clReleaseContext", CL::clReleaseContext);
    this.devices = devices;
  }

  public static Context create(Platform platform, List<Device> devices) {
    var properties = new cl_context_properties();
    properties.addProperty(CL.CL_CONTEXT_PLATFORM, platform.id());
    cl_device_id[] ids = devices.stream().map(Device::id).toArray(cl_device_id[]::new);
    return new Context(
        ClException.create(
            "clCreateContext",
            status -> CL.clCreateContext(properties, ids.length, ids, null, null, status)),
        List.copyOf(devices));
  }

  public List<Device> devices() {
    return devices;
  }

  /** The formats of an image type that this context has, each as {@code ORDER CHANNEL_TYPE}. */
  public List<String> imageFormats(ImageKind kind, boolean readOnly) {
    long access = readOnly ? CL.CL_MEM_READ_ONLY : CL.CL_MEM_READ_WRITE;
    List<ChannelFormat> formats = imageFormats(kind.code(), access);
    var names = new ArrayList<String>();
    for (ChannelOrder order : ChannelOrder.values()) {
      for (ChannelType type : ChannelType.values()) {
        if (formats.contains(new ChannelFormat(order.code(), type.code()))) {
          names.add(order + " " + type);
        }
      }
    }
    return names;
  }

  /** The same in OpenCL's numbers. */
  public List<ChannelFormat> imageFormats(int type, long access) {
    var count = new int[1];
    ClException.check(
        "clGetSupportedImageFormats",
        CL.clGetSupportedImageFormats(handle(), access, type, 0, null, count));
    var formats = new cl_image_format[count[0]];
    if (formats.length > 0) {
      ClException.check(
          "clGetSupportedImageFormats",
          CL.clGetSupportedImageFormats(handle(), access, type, formats.length, formats, null));
    }
    return Arrays.stream(formats)
        .map(
            format -> new ChannelFormat(format.image_channel_order, format.image_channel_data_type))
        .toList();
  }

  /** All that the driver says of its first device. */
  public ContextReply.RawDevice rawDevice() {
    Device device = devices.getFirst();
    var formats = new ArrayList<ContextReply.ImageFormats>();
    if (Objects.equals(device.info().properties().get("image_support"), true)) {
      for (ImageType type : ImageType.values()) {
        for (long access :
            List.of(CL.CL_MEM_READ_WRITE, CL.CL_MEM_WRITE_ONLY, CL.CL_MEM_READ_ONLY)) {
          formats.add(
              new ContextReply.ImageFormats(
                  type.code(), (int) access, imageFormats(type.code(), access)));
        }
      }
    }
    return new ContextReply.RawDevice(device.rawInfo(), formats);
  }
}
