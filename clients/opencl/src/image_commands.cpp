// Reads, writes, copies and fills of images.
#include "command.h"

namespace clserve {
namespace {

template <Direction direction, typename Data>
void transfer_image(Command& command, cl_mem handle, cl_bool blocking, const size_t* start,
                    const size_t* size, size_t row_pitch, size_t slice_pitch, Data* data) {
  const Memory& memory = command.use_image(handle);
  Triple origin = origin_from(start), region = region_from(size);
  memory.image->require_inside(origin, region);
  require(data, CL_INVALID_VALUE);
  memory.require_host_access(direction);
  HostRegion host = memory.image->host_region(data, region, {row_pitch, slice_pitch});
  command.add(memory, {.origin = origin, .host = host}, direction);
  command.is_blocking = blocking;
}

void copy_image(Command& command, cl_mem source, cl_mem target, const size_t* from_start,
                const size_t* to_start, const size_t* size) {
  const Memory &from = command.use_image(source), &to = command.use_image(target);
  require(from.image->has_format(to.image->format), CL_IMAGE_FORMAT_MISMATCH);
  Triple from_origin = origin_from(from_start), to_origin = origin_from(to_start);
  Triple region = region_from(size);
  from.image->require_inside(from_origin, region);
  to.image->require_inside(to_origin, region);
  bool overlaps = &from == &to;
  for (size_t i = 0; i < region.size(); i++) {
    overlaps = overlaps && distance_between(from_origin[i], to_origin[i]) < region[i];
  }
  require(!overlaps, CL_MEM_COPY_OVERLAP);
  Fields fields("copyImage");
  fields.number("from", from.id).numbers("fromOrigin", from_origin);
  fields.number("to", to.id).numbers("toOrigin", to_origin);
  command.add(fields.numbers("region", region));
}

void copy_between(Command& command, const char* op, cl_mem image_handle, const size_t* start,
                  const size_t* size, cl_mem buffer_handle, size_t offset) {
  const Memory &memory = command.use_image(image_handle),
               &buffer = command.use_buffer(buffer_handle);
  require(!memory.parent || &*memory.parent != &buffer, CL_INVALID_MEM_OBJECT);
  Triple origin = origin_from(start), region = region_from(size);
  memory.image->require_inside(origin, region);
  buffer.require_range(offset, volume(region) * memory.image->pixel_bytes);
  Fields fields(op);
  fields.number("image", memory.id).numbers("origin", origin).numbers("region", region);
  command.add(fields.number("buffer", buffer.id).number("offset", offset));
}

void copy_image_to_buffer(Command& command, cl_mem image, cl_mem buffer, const size_t* origin,
                          const size_t* region, size_t offset) {
  copy_between(command, "copyImageToBuffer", image, origin, region, buffer, offset);
}

void copy_buffer_to_image(Command& command, cl_mem buffer, cl_mem image, size_t offset,
                          const size_t* origin, const size_t* region) {
  copy_between(command, "copyBufferToImage", image, origin, region, buffer, offset);
}

void fill_image(Command& command, cl_mem handle, const void* color, const size_t* start,
                const size_t* size) {
  const Memory& memory = command.use_image(handle);
  Triple origin = origin_from(start), region = region_from(size);
  memory.image->require_inside(origin, region);
  require(color, CL_INVALID_VALUE);
  Fields fields("fillImage");
  fields.number("image", memory.id).numbers("origin", origin).numbers("region", region);
  command.add(fields.hex("color", color, sizeof(cl_float4)));
}

}  // namespace

void add_image_command_entries(cl_icd_dispatch& table) {
  table.clEnqueueReadImage =
      enqueue<CL_COMMAND_READ_IMAGE, transfer_image<Direction::kDownload, void>>;
  table.clEnqueueWriteImage =
      enqueue<CL_COMMAND_WRITE_IMAGE, transfer_image<Direction::kUpload, const void>>;
  table.clEnqueueCopyImage = enqueue<CL_COMMAND_COPY_IMAGE, copy_image>;
  table.clEnqueueCopyImageToBuffer = enqueue<CL_COMMAND_COPY_IMAGE_TO_BUFFER, copy_image_to_buffer>;
  table.clEnqueueCopyBufferToImage = enqueue<CL_COMMAND_COPY_BUFFER_TO_IMAGE, copy_buffer_to_image>;
  table.clEnqueueFillImage = enqueue<CL_COMMAND_FILL_IMAGE, fill_image>;
}

}  // namespace clserve
