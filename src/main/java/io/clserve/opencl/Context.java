package io.clserve.opencl;

import io.clserve.model.ChannelOrder;
import io.clserve.model.ChannelType;
import io.clserve.model.ImageKind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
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
  public List<String> imageFormats(ImageKind kind) {
    var count = new int[1];
    ClException.check(
        "clGetSupportedImageFormats",
        CL.clGetSupportedImageFormats(handle(), CL.CL_MEM_READ_WRITE, kind.code(), 0, null, count));
    var formats = new cl_image_format[count[0]];
    if (formats.length > 0) {
      ClException.check(
          "clGetSupportedImageFormats",
          CL.clGetSupportedImageFormats(
              handle(), CL.CL_MEM_READ_WRITE, kind.code(), formats.length, formats, null));
    }
    var names = new ArrayList<String>();
    for (ChannelOrder order : ChannelOrder.values()) {
      for (ChannelType type : ChannelType.values()) {
        if (Arrays.stream(formats)
            .anyMatch(
                format ->
                    format.image_channel_order == order.code()
                        && format.image_channel_data_type == type.code())) {
          names.add(order + " " + type);
        }
      }
    }
    return names;
  }
}
