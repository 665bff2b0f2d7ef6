// A map is a download to host memory, and an unmap is an upload if the mapping was for writing.
#include <algorithm>

#include "command.h"

namespace clserve {
namespace {

void* map(Command& command, Memory& memory, cl_bool blocking, cl_map_flags flags,
          const Transfer& transfer) {
  constexpr cl_map_flags both = CL_MAP_READ | CL_MAP_WRITE;
  bool discards = flags == CL_MAP_WRITE_INVALIDATE_REGION;
  require(discards || !(flags & ~both), CL_INVALID_VALUE);
  if (flags & CL_MAP_READ) memory.require_host_access(Direction::kDownload);
  if (flags & ~CL_MAP_READ) memory.require_host_access(Direction::kUpload);
  if (!discards) command.add(memory, transfer, Direction::kDownload);
  command.is_blocking = blocking;
  command.submit();
  memory.mappings.push_back({transfer, flags != CL_MAP_READ, command.event});
  return transfer.host.start;
}

void* map_buffer(Command& command, cl_mem handle, cl_bool blocking, cl_map_flags flags,
                 size_t offset, size_t size) {
  Memory& buffer = command.use_buffer(handle);
  require(size > 0, CL_INVALID_VALUE);
  buffer.require_range(offset, size);
  return map(command, buffer, blocking, flags,
             Transfer::linear(offset, buffer.host_memory() + offset, size));
}

void* map_image(Command& command, cl_mem handle, cl_bool blocking, cl_map_flags flags,
                const size_t* start, const size_t* size, size_t* row_pitch, size_t* slice_pitch) {
  Memory& memory = command.use_image(handle);
  const ImageLayout& image = *memory.image;
  Triple origin = origin_from(start), region = region_from(size);
  image.require_inside(origin, region);
  require(row_pitch && (slice_pitch || !image.has_slices()), CL_INVALID_VALUE);
  Pitches pitches = image.reported_pitches();
  *row_pitch = pitches.row;
  if (slice_pitch) *slice_pitch = pitches.slice;
  size_t offset = image.pitches.offset_of({origin[0] * image.pixel_bytes, origin[1], origin[2]});
  HostRegion host = image.host_region(memory.host_memory() + offset, region, pitches);
  return map(command, memory, blocking, flags, {.origin = origin, .host = host});
}

void unmap(Command& command, cl_mem handle, void* pointer) {
  Memory& memory = command.use(handle);
  auto mapping =
      std::find_if(memory.mappings.begin(), memory.mappings.end(),
                   [&](const auto& each) { return each.transfer.host.start == pointer; });
  require(mapping != memory.mappings.end(), CL_INVALID_VALUE);
  if (mapping->is_written) {
    // If the map failed, the host's memory does not hold the object's data.
    command.wait_for(*mapping->mapped);
    command.add(memory, mapping->transfer, Direction::kUpload);
    if (memory.host_pointer) memory.last_unmap = command.event;
  }
  memory.mappings.erase(mapping);
}

}  // namespace

void add_map_entries(cl_icd_dispatch& table) {
  table.clEnqueueMapBuffer = enqueue<CL_COMMAND_MAP_BUFFER, map_buffer>;
  table.clEnqueueMapImage = enqueue<CL_COMMAND_MAP_IMAGE, map_image>;
  table.clEnqueueUnmapMemObject = enqueue<CL_COMMAND_UNMAP_MEM_OBJECT, unmap>;
}

}  // namespace clserve
