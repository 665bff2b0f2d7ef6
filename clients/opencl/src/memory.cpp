#include "memory.h"

#include <bit>

namespace clserve {
namespace {

constexpr size_t kPageBytes = 4096;

cl_mem_flags inherited_flags(cl_mem_flags parent, cl_mem_flags given) {
  check_memory_flags(given);
  require(!(given & kHostPointer), CL_INVALID_VALUE);
  cl_mem_flags kernel = given & kKernelAccess, host = given & kHostAccess;
  // It may have less access than its parent, and never more.
  require(!kernel || kernel_access(parent) == CL_MEM_READ_WRITE || (kernel & parent),
          CL_INVALID_VALUE);
  require(!host || !(parent & kHostAccess) || (host & (parent | CL_MEM_HOST_NO_ACCESS)),
          CL_INVALID_VALUE);
  return given |
         (parent & (kHostPointer | (kernel ? 0 : kKernelAccess) | (host ? 0 : kHostAccess)));
}

void release_memory(cl_mem handle) {
  Ref memory(Memory::from(handle));
  Memory::release(handle);
  // Where a device shares the host's memory an unmap does nothing, so programs free theirs at once.
  if (memory->program_references() == 0 && memory->last_unmap) {
    memory->context->stream->await(memory->last_unmap->position);
  }
}

Info memory_info(cl_mem handle, cl_mem_info query) {
  Memory& memory = Memory::from(handle);
  switch (query) {
    case CL_MEM_TYPE:
      return Info::of<cl_mem_object_type>(memory.image ? memory.image->type : CL_MEM_OBJECT_BUFFER);
    case CL_MEM_FLAGS:
      return Info::of(memory.flags);
    case CL_MEM_SIZE:
      return Info::of(memory.size);
    case CL_MEM_HOST_PTR:
      return Info::of(memory.host_pointer);
    case CL_MEM_MAP_COUNT:
      return Info::of<cl_uint>(memory.mappings.size());
    case CL_MEM_REFERENCE_COUNT:
      return Info::of(memory.references());
    case CL_MEM_CONTEXT:
      return Info::of(memory.context->handle());
    case CL_MEM_ASSOCIATED_MEMOBJECT:
      return Info::of(memory.parent ? memory.parent->handle() : nullptr);
    case CL_MEM_OFFSET:
      return Info::of(memory.offset);
    case CL_MEM_USES_SVM_POINTER:
      return Info::of<cl_bool>(CL_FALSE);
    case CL_MEM_PROPERTIES:
      return Info::list(memory.properties);
  }
  throw Error{CL_INVALID_VALUE};
}

void set_memory_destructor(cl_mem handle, void (*callback)(cl_mem, void*), void* user_data) {
  Memory& memory = Memory::from(handle);
  require(callback, CL_INVALID_VALUE);
  memory.destructor_callbacks.emplace_back([=] { callback(handle, user_data); });
}

}  // namespace

void check_memory_flags(cl_mem_flags flags) {
  require(!(flags & ~(kKernelAccess | kHostAccess | kHostPointer)) &&
              std::popcount(flags & kKernelAccess) <= 1 &&
              std::popcount(flags & kHostAccess) <= 1 &&
              (!(flags & CL_MEM_USE_HOST_PTR) || (flags & kHostPointer) == CL_MEM_USE_HOST_PTR),
          CL_INVALID_VALUE);
}

void check_memory_flags(cl_mem_flags flags, const void* host_pointer) {
  check_memory_flags(flags);
  bool needs_pointer = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
  require(needs_pointer == (host_pointer != nullptr), CL_INVALID_HOST_PTR);
}

cl_mem_flags kernel_access(cl_mem_flags flags) {
  return (flags & kKernelAccess) ? flags & kKernelAccess : CL_MEM_READ_WRITE;
}

std::vector<cl_mem_properties> memory_properties(const cl_mem_properties* given) {
  require(!given || *given == 0, CL_INVALID_PROPERTY);
  return property_list(given, CL_INVALID_PROPERTY);
}

Memory::Memory(Context& its_context, cl_mem_flags given_flags, size_t bytes, void* given_pointer)
    : context(its_context),
      flags(given_flags ? given_flags : CL_MEM_READ_WRITE),
      size(bytes),
      host_pointer((flags & CL_MEM_USE_HOST_PTR) ? static_cast<char*>(given_pointer) : nullptr) {
  size_t capacity = context->device.number(CL_DEVICE_GLOBAL_MEM_SIZE);
  // Unfinished commands may hold objects that the program has released.
  if (size > capacity - context->allocated_bytes) context->stream->drain();
  context->require_not_lost();
  require(size <= capacity - context->allocated_bytes, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  context->allocated_bytes += size;
}

Memory::Memory(Memory& buffer, cl_mem_flags given_flags, size_t start, size_t bytes)
    : context(buffer.context),
      parent(buffer),
      flags(inherited_flags(buffer.flags, given_flags)),
      offset(start),
      size(bytes),
      host_pointer(buffer.host_pointer ? buffer.host_pointer + start : nullptr) {
  context->require_not_lost();
}

Memory::~Memory() {
  if (!parent) context->allocated_bytes -= size;
  if (failure_ && *failure_ == CL_SUCCESS) context->release_on_server(id);
  defer_in_reverse(destructor_callbacks);
}

void Memory::create_on_server(Fields creation, const std::optional<Transfer>& contents) {
  failure_ = std::make_shared<cl_int>(CL_SUCCESS);
  append_to_creation({creation.number("id", id).number("flags", kernel_access(flags))});
  unsent_contents_ = contents;
  // Programs fill the memory of CL_MEM_USE_HOST_PTR until its first use.
  if (!host_pointer) prepare_for_use();
  context->stream->limit_backlog();
}

void Memory::prepare_for_use() {
  if (parent) parent->prepare_for_use();
  if (auto contents = std::exchange(unsent_contents_, {})) {
    bool is_large = contents->host.bytes() > kMaxCopiedBytes;
    for (Operation& operation : operations_for(*contents, Direction::kUpload)) {
      if (!is_large) operation.keep_copy();
      append_to_creation(std::move(operation));
    }
    if (is_large) context->stream->drain();
  }
  require(failure() == CL_SUCCESS, failure());
}

void Memory::append_to_creation(Operation operation) {
  operation.on_finished = [failure = failure_](const Outcome& outcome) {
    if (*failure == CL_SUCCESS) *failure = outcome.status;
  };
  context->stream->append(std::move(operation));
}

cl_int Memory::failure() const {
  return parent && parent->failure() != CL_SUCCESS ? parent->failure() : *failure_;
}

std::vector<Operation> Memory::operations_for(const Transfer& transfer, Direction direction) const {
  const HostRegion& host = transfer.host;
  size_t element = image ? image->pixel_bytes : 1;
  size_t most = std::max<size_t>(context->stream->max_transfer_bytes() / element, 1);
  std::string verb = direction == Direction::kUpload ? "write" : "read";
  std::vector<Operation> operations;
  auto add_piece = [&](const Triple& at, const Triple& box) {
    bool is_rectangle = box[1] > 1 || box[2] > 1;
    Fields fields((verb + (image ? "Image" : is_rectangle ? "Rect" : "")).c_str());
    if (image) {
      fields.number("image", id).numbers("origin", plus(transfer.origin, at));
    } else {
      fields.number("buffer", id);
      fields.number("offset", transfer.origin[0] + transfer.pitches.offset_of(at));
    }
    if (!image && is_rectangle) {
      fields.number("rowPitch", transfer.pitches.row).number("slicePitch", transfer.pitches.slice);
    }
    if (image || is_rectangle) fields.numbers("region", box);
    HostRegion piece = {host.start + host.pitches.offset_of({at[0] * element, at[1], at[2]}),
                        {box[0] * element, box[1], box[2]},
                        host.pitches};
    operations.push_back({fields.number("bytes", piece.bytes()), piece, direction});
  };
  split({host.size[0] / element, host.size[1], host.size[2]}, most, add_piece);
  return operations;
}

void Memory::require_host_access(Direction direction) const {
  cl_mem_flags only_other =
      direction == Direction::kUpload ? CL_MEM_HOST_READ_ONLY : CL_MEM_HOST_WRITE_ONLY;
  require(!(flags & (only_other | CL_MEM_HOST_NO_ACCESS)), CL_INVALID_OPERATION);
}

void Memory::require_range(size_t start, size_t bytes) const {
  require(start <= size && bytes <= size - start, CL_INVALID_VALUE);
}

char* Memory::host_memory() {
  if (host_pointer) return host_pointer;
  if (parent) return parent->host_memory() + offset;
  if (!host_copy_) {
    size_t pages = (size + kPageBytes - 1) / kPageBytes;
    host_copy_.reset(static_cast<char*>(std::aligned_alloc(kPageBytes, pages * kPageBytes)));
  }
  require(host_copy_ != nullptr, CL_MAP_FAILURE);
  return host_copy_.get();
}

void add_memory_entries(cl_icd_dispatch& table) {
  table.clRetainMemObject = entry<Memory::retain>;
  table.clReleaseMemObject = entry<release_memory>;
  table.clGetMemObjectInfo = entry<memory_info>;
  table.clSetMemObjectDestructorCallback = entry<set_memory_destructor>;
}

}  // namespace clserve
