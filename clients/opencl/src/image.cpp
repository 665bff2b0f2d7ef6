// Creates and describes images.
#include <algorithm>

#include "memory.h"

namespace clserve {
namespace {

std::vector<cl_image_format> usable_formats(const Device& device, cl_mem_flags flags,
                                            cl_mem_object_type type) {
  auto formats = device.image_formats(type, kernel_access(flags));
  std::erase_if(formats, [](const auto& format) { return pixel_bytes_of(format) == 0; });
  return formats;
}

void list_image_formats(cl_context handle, cl_mem_flags flags, cl_mem_object_type type,
                        cl_uint capacity, cl_image_format* out, cl_uint* count) {
  const Device& device = Context::from(handle).device;
  check_memory_flags(flags & ~CL_MEM_KERNEL_READ_AND_WRITE);
  require(type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_INVALID_VALUE);
  auto formats = usable_formats(device, flags, type);
  if (flags & CL_MEM_KERNEL_READ_AND_WRITE) formats.clear();
  copy_list(formats, capacity, out, count);
}

// The region of the whole image.
Triple image_size(const Device& device, const cl_image_desc& image) {
  auto within = [&](size_t size, cl_device_info limit) {
    require(size > 0, CL_INVALID_IMAGE_DESCRIPTOR);
    require(size <= device.number(limit), CL_INVALID_IMAGE_SIZE);
    return size;
  };
  auto width = [&] { return within(image.image_width, CL_DEVICE_IMAGE2D_MAX_WIDTH); };
  auto height = [&] { return within(image.image_height, CL_DEVICE_IMAGE2D_MAX_HEIGHT); };
  auto layers = [&] { return within(image.image_array_size, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE); };
  switch (image.image_type) {
    case CL_MEM_OBJECT_IMAGE1D:
      return {width(), 1, 1};
    case CL_MEM_OBJECT_IMAGE1D_BUFFER:
      return {within(image.image_width, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE), 1, 1};
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
      return {width(), layers(), 1};
    case CL_MEM_OBJECT_IMAGE2D:
      return {width(), height(), 1};
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
      return {width(), height(), layers()};
    case CL_MEM_OBJECT_IMAGE3D:
      return {within(image.image_width, CL_DEVICE_IMAGE3D_MAX_WIDTH),
              within(image.image_height, CL_DEVICE_IMAGE3D_MAX_HEIGHT),
              within(image.image_depth, CL_DEVICE_IMAGE3D_MAX_DEPTH)};
  }
  throw Error{CL_INVALID_IMAGE_DESCRIPTOR};
}

// With the pitches of no gaps.
ImageLayout checked_layout(const Device& device, const cl_image_format* format,
                           const cl_image_desc* description) {
  require(device.number(CL_DEVICE_IMAGE_SUPPORT), CL_INVALID_OPERATION);
  require(format && pixel_bytes_of(*format) > 0, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  require(description && description->num_mip_levels == 0 && description->num_samples == 0,
          CL_INVALID_IMAGE_DESCRIPTOR);
  ImageLayout layout = {description->image_type, *format, pixel_bytes_of(*format),
                        image_size(device, *description)};
  layout.pitches = layout.host_region(nullptr, layout.size, {}).pitches;
  return layout;
}

void require_supported(const Device& device, cl_mem_flags flags, const ImageLayout& layout) {
  auto formats = usable_formats(device, flags, layout.type);
  auto is_wanted = [&](const cl_image_format& format) { return layout.has_format(format); };
  require(std::any_of(formats.begin(), formats.end(), is_wanted), CL_IMAGE_FORMAT_NOT_SUPPORTED);
}

cl_mem create_image_with_properties(cl_context handle, const cl_mem_properties* given,
                                    cl_mem_flags flags, const cl_image_format* format,
                                    const cl_image_desc* description, void* host_pointer) {
  Context& context = Context::from(handle);
  auto properties = memory_properties(given);
  check_memory_flags(flags, host_pointer);
  ImageLayout layout = checked_layout(context.device, format, description);
  Pitches pitches = {description->image_row_pitch, description->image_slice_pitch};
  require((host_pointer || pitches == Pitches{}) && pitches.row % layout.pixel_bytes == 0,
          CL_INVALID_IMAGE_DESCRIPTOR);
  HostRegion host =
      layout.host_region(host_pointer, layout.size, pitches, CL_INVALID_IMAGE_DESCRIPTOR);
  if (flags & CL_MEM_USE_HOST_PTR) layout.pitches = host.pitches;

  Fields creation("image");
  creation.number("type", layout.type).numbers("size", layout.size);
  creation.number("order", format->image_channel_order);
  creation.number("channelType", format->image_channel_data_type);
  Ref<Memory> image;
  if (layout.type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    Memory& buffer = Memory::from(description->buffer, CL_INVALID_IMAGE_DESCRIPTOR);
    require(&*buffer.context == &context && !buffer.image && host.bytes() <= buffer.size,
            CL_INVALID_IMAGE_DESCRIPTOR);
    image = Memory::create(buffer, flags, 0, host.bytes());
    creation.number("buffer", buffer.id);
  } else {
    require(!description->buffer, layout.type == CL_MEM_OBJECT_IMAGE2D
                                      ? CL_INVALID_OPERATION
                                      : CL_INVALID_IMAGE_DESCRIPTOR);
    require(host.bytes() <= context.device.number(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
            CL_MEM_OBJECT_ALLOCATION_FAILURE);
    image = Memory::create(context, flags, host.bytes(), host_pointer);
  }
  require_supported(context.device, image->flags, layout);
  image->image = layout;
  image->properties = properties;
  std::optional<Transfer> contents;
  if (host_pointer) contents = {.host = host};
  image->create_on_server(creation, contents);
  return image->retained_handle();
}

cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                    const cl_image_desc* description, void* host_pointer) {
  return create_image_with_properties(context, nullptr, flags, format, description, host_pointer);
}

// OpenCL 1.1 has no descriptors, and another error for their faults.
cl_mem create_image_of_1_1(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                           const cl_image_desc& description, void* host_pointer) {
  try {
    return create_image(context, flags, format, &description, host_pointer);
  } catch (const Error& error) {
    throw Error{error.status == CL_INVALID_IMAGE_DESCRIPTOR ? CL_INVALID_IMAGE_SIZE : error.status};
  }
}

cl_mem create_image_2d(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                       size_t width, size_t height, size_t row_pitch, void* host_pointer) {
  cl_image_desc description = {CL_MEM_OBJECT_IMAGE2D, width, height, 1, 1, row_pitch};
  return create_image_of_1_1(context, flags, format, description, host_pointer);
}

cl_mem create_image_3d(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                       size_t width, size_t height, size_t depth, size_t row_pitch,
                       size_t slice_pitch, void* host_pointer) {
  require(depth > 1, CL_INVALID_IMAGE_SIZE);
  cl_image_desc description = {
      CL_MEM_OBJECT_IMAGE3D, width, height, depth, 1, row_pitch, slice_pitch};
  return create_image_of_1_1(context, flags, format, description, host_pointer);
}

Info image_info(cl_mem handle, cl_image_info query) {
  Memory& memory = Memory::from(handle);
  require(memory.image.has_value(), CL_INVALID_MEM_OBJECT);
  const ImageLayout& image = *memory.image;
  bool is_3d = image.type == CL_MEM_OBJECT_IMAGE3D;
  bool has_height =
      is_3d || image.type == CL_MEM_OBJECT_IMAGE2D || image.type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  switch (query) {
    case CL_IMAGE_FORMAT:
      return Info::of(image.format);
    case CL_IMAGE_ELEMENT_SIZE:
      return Info::of(image.pixel_bytes);
    case CL_IMAGE_ROW_PITCH:
      return Info::of(image.reported_pitches().row);
    case CL_IMAGE_SLICE_PITCH:
      return Info::of(image.reported_pitches().slice);
    case CL_IMAGE_WIDTH:
      return Info::of(image.size[0]);
    case CL_IMAGE_HEIGHT:
      return Info::of<size_t>(has_height ? image.size[1] : 0);
    case CL_IMAGE_DEPTH:
      return Info::of<size_t>(is_3d ? image.size[2] : 0);
    case CL_IMAGE_ARRAY_SIZE:
      return Info::of<size_t>(image.is_array() ? image.size[has_height ? 2 : 1] : 0);
    case CL_IMAGE_BUFFER:
      return Info::of(memory.parent ? memory.parent->handle() : nullptr);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES:
      return Info::of<cl_uint>(0);
  }
  throw Error{CL_INVALID_VALUE};
}

}  // namespace

void add_image_entries(cl_icd_dispatch& table) {
  table.clCreateImage = entry<create_image>;
  table.clCreateImageWithProperties = entry<create_image_with_properties>;
  table.clCreateImage2D = entry<create_image_2d>;
  table.clCreateImage3D = entry<create_image_3d>;
  table.clGetImageInfo = entry<image_info>;
  table.clGetSupportedImageFormats = entry<list_image_formats>;
}

}  // namespace clserve
