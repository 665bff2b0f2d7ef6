// Creates buffers and sub-buffers.
#include "memory.h"

namespace clserve {
namespace {

cl_mem create_buffer_with_properties(cl_context handle, const cl_mem_properties* given,
                                     cl_mem_flags flags, size_t size, void* host_pointer) {
  Context& context = Context::from(handle);
  auto properties = memory_properties(given);
  require(size > 0 && size <= context.device.number(CL_DEVICE_MAX_MEM_ALLOC_SIZE),
          CL_INVALID_BUFFER_SIZE);
  check_memory_flags(flags, host_pointer);
  Ref buffer = Memory::create(context, flags, size, host_pointer);
  buffer->properties = properties;
  std::optional<Transfer> contents;
  if (host_pointer) contents = Transfer::linear(0, host_pointer, size);
  buffer->create_on_server(Fields("buffer").number("bytes", size), contents);
  return buffer->retained_handle();
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void* host_pointer) {
  return create_buffer_with_properties(context, nullptr, flags, size, host_pointer);
}

cl_mem create_sub_buffer(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type,
                         const void* info) {
  Memory& parent = Memory::from(handle);
  require(!parent.parent && !parent.image, CL_INVALID_MEM_OBJECT);
  require(type == CL_BUFFER_CREATE_TYPE_REGION && info, CL_INVALID_VALUE);
  auto [origin, size] = *static_cast<const cl_buffer_region*>(info);
  require(size > 0, CL_INVALID_BUFFER_SIZE);
  parent.require_range(origin, size);
  size_t alignment = parent.context->device.number(CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
  require(alignment == 0 || origin % alignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET);
  Ref part = Memory::create(parent, flags, origin, size);
  part->create_on_server(Fields("subBuffer")
                             .number("buffer", parent.id)
                             .number("offset", origin)
                             .number("bytes", size));
  return part->retained_handle();
}

}  // namespace

void add_buffer_entries(cl_icd_dispatch& table) {
  table.clCreateBuffer = entry<create_buffer>;
  table.clCreateBufferWithProperties = entry<create_buffer_with_properties>;
  table.clCreateSubBuffer = entry<create_sub_buffer>;
}

}  // namespace clserve
