// Reads, writes, copies and fills of buffers.
#include <bit>

#include "command.h"

namespace clserve {
namespace {

// A box in linear memory, from the API's origin and pitches, where 0 means no gaps.
struct Rectangle {
  Rectangle(const size_t* origin, const Triple& region, size_t row_pitch, size_t slice_pitch) {
    pitches.row = row_pitch ? row_pitch : region[0];
    size_t least_slice = checked_product(region[1], pitches.row);
    pitches.slice = slice_pitch ? checked_sum(slice_pitch, 0) : least_slice;
    require(pitches.row >= region[0] && pitches.slice >= least_slice &&
                pitches.slice % pitches.row == 0,
            CL_INVALID_VALUE);
    offset = pitches.offset_of(origin_from(origin));
    span = pitches.span_of(region);
  }

  Pitches pitches{};
  size_t offset;
  size_t span;
};

// Sub-buffers of one buffer can overlap too.
void require_apart(const Memory& from, size_t from_offset, const Memory& to, size_t to_offset,
                   const Triple& region, Pitches pitches) {
  if (&from.root() != &to.root()) return;
  size_t distance = distance_between(from.offset + from_offset, to.offset + to_offset);
  require(!overlaps_itself(region, pitches, distance), CL_MEM_COPY_OVERLAP);
}

template <Direction direction, typename Data>
void transfer_buffer(Command& command, cl_mem handle, cl_bool blocking, size_t offset, size_t size,
                     Data* data) {
  const Memory& buffer = command.use_buffer(handle);
  buffer.require_range(offset, size);
  require(data, CL_INVALID_VALUE);
  buffer.require_host_access(direction);
  command.add(buffer, Transfer::linear(offset, data, size), direction);
  command.is_blocking = blocking;
}

template <Direction direction, typename Data>
void transfer_rectangle(Command& command, cl_mem handle, cl_bool blocking,
                        const size_t* buffer_origin, const size_t* host_origin, const size_t* size,
                        size_t buffer_row_pitch, size_t buffer_slice_pitch, size_t host_row_pitch,
                        size_t host_slice_pitch, Data* data) {
  const Memory& buffer = command.use_buffer(handle);
  Triple region = region_from(size);
  Rectangle in_buffer(buffer_origin, region, buffer_row_pitch, buffer_slice_pitch);
  Rectangle on_host(host_origin, region, host_row_pitch, host_slice_pitch);
  buffer.require_range(in_buffer.offset, in_buffer.span);
  require(data, CL_INVALID_VALUE);
  buffer.require_host_access(direction);
  HostRegion host = {HostRegion::linear(data, 0).start + on_host.offset, region, on_host.pitches};
  command.add(buffer, {{in_buffer.offset, 0, 0}, in_buffer.pitches, host}, direction);
  command.is_blocking = blocking;
}

void copy_buffer(Command& command, cl_mem source, cl_mem target, size_t from_offset,
                 size_t to_offset, size_t size) {
  const Memory &from = command.use_buffer(source), &to = command.use_buffer(target);
  require(size > 0, CL_INVALID_VALUE);
  from.require_range(from_offset, size);
  to.require_range(to_offset, size);
  require_apart(from, from_offset, to, to_offset, {size, 1, 1}, {size, size});
  Fields fields("copy");
  fields.number("from", from.id).number("fromOffset", from_offset);
  fields.number("to", to.id).number("toOffset", to_offset);
  command.add(fields.number("bytes", size));
}

void copy_rectangle(Command& command, cl_mem source, cl_mem target, const size_t* from_origin,
                    const size_t* to_origin, const size_t* size, size_t from_row_pitch,
                    size_t from_slice_pitch, size_t to_row_pitch, size_t to_slice_pitch) {
  const Memory &from = command.use_buffer(source), &to = command.use_buffer(target);
  Triple region = region_from(size);
  Rectangle read(from_origin, region, from_row_pitch, from_slice_pitch);
  Rectangle written(to_origin, region, to_row_pitch, to_slice_pitch);
  from.require_range(read.offset, read.span);
  to.require_range(written.offset, written.span);
  require(&from != &to || read.pitches.row == written.pitches.row ||
              read.pitches.slice == written.pitches.slice,
          CL_INVALID_VALUE);
  if (read.pitches == written.pitches) {
    require_apart(from, read.offset, to, written.offset, region, read.pitches);
  }
  Fields fields("copyRect");
  fields.number("from", from.id).number("fromOffset", read.offset);
  fields.number("fromRowPitch", read.pitches.row).number("fromSlicePitch", read.pitches.slice);
  fields.number("to", to.id).number("toOffset", written.offset);
  fields.number("toRowPitch", written.pitches.row).number("toSlicePitch", written.pitches.slice);
  command.add(fields.numbers("region", region));
}

void fill_buffer(Command& command, cl_mem handle, const void* pattern, size_t pattern_size,
                 size_t offset, size_t size) {
  const Memory& buffer = command.use_buffer(handle);
  buffer.require_range(offset, size);
  require(pattern && std::has_single_bit(pattern_size) && pattern_size <= sizeof(cl_long16) &&
              offset % pattern_size == 0 && size % pattern_size == 0,
          CL_INVALID_VALUE);
  if (size == 0) return;
  Fields fields("fill");
  fields.number("buffer", buffer.id).number("offset", offset).number("bytes", size);
  command.add(fields.hex("pattern", pattern, pattern_size));
}

}  // namespace

void add_buffer_command_entries(cl_icd_dispatch& table) {
  table.clEnqueueReadBuffer =
      enqueue<CL_COMMAND_READ_BUFFER, transfer_buffer<Direction::kDownload, void>>;
  table.clEnqueueWriteBuffer =
      enqueue<CL_COMMAND_WRITE_BUFFER, transfer_buffer<Direction::kUpload, const void>>;
  table.clEnqueueReadBufferRect =
      enqueue<CL_COMMAND_READ_BUFFER_RECT, transfer_rectangle<Direction::kDownload, void>>;
  table.clEnqueueWriteBufferRect =
      enqueue<CL_COMMAND_WRITE_BUFFER_RECT, transfer_rectangle<Direction::kUpload, const void>>;
  table.clEnqueueCopyBuffer = enqueue<CL_COMMAND_COPY_BUFFER, copy_buffer>;
  table.clEnqueueCopyBufferRect = enqueue<CL_COMMAND_COPY_BUFFER_RECT, copy_rectangle>;
  table.clEnqueueFillBuffer = enqueue<CL_COMMAND_FILL_BUFFER, fill_buffer>;
}

}  // namespace clserve
