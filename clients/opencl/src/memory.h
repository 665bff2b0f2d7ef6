// Buffers, sub-buffers and images.
#pragma once

#include <cstdlib>
#include <memory>
#include <optional>
#include <vector>

#include "event.h"
#include "image_layout.h"

namespace clserve {

constexpr cl_mem_flags kKernelAccess = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
constexpr cl_mem_flags kHostAccess =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags kHostPointer =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

// Throws CL_INVALID_VALUE for unknown flags, and for those that exclude each other.
void check_memory_flags(cl_mem_flags flags);
// Also throws CL_INVALID_HOST_PTR unless the flags and the pointer agree.
void check_memory_flags(cl_mem_flags flags, const void* host_pointer);
// One of kKernelAccess.
cl_mem_flags kernel_access(cl_mem_flags flags);
// The properties of OpenCL 3.0, which defines none.
std::vector<cl_mem_properties> memory_properties(const cl_mem_properties* given);

// A box of a memory object, and the program's memory that it is copied from or to.
struct Transfer {
  // In an image's pixels. A buffer's box starts origin[0] bytes in, and has these pitches.
  Triple origin;
  Pitches pitches;
  HostRegion host;

  static Transfer linear(size_t offset, const void* start, size_t bytes) {
    return {{offset, 0, 0}, {bytes, bytes}, HostRegion::linear(start, bytes)};
  }
};

struct Mapping {
  Transfer transfer;
  bool is_written;
  Ref<Event> mapped;
};

class Memory : public Object<Memory, cl_mem, CL_INVALID_MEM_OBJECT> {
 public:
  // With storage of its own. `given_pointer` matters only with CL_MEM_USE_HOST_PTR.
  Memory(Context& its_context, cl_mem_flags given_flags, size_t bytes, void* given_pointer);
  // A part of a buffer, or an image of one. It inherits the flags that it is not given.
  Memory(Memory& buffer, cl_mem_flags given_flags, size_t start, size_t bytes);
  ~Memory();

  // Sends the operation that creates it, with its id and flags added, and its first contents.
  void create_on_server(Fields creation, const std::optional<Transfer>& contents = {});
  // Sends first contents that are still due, and throws `failure`.
  void prepare_for_use();
  // Creation is not waited for, so this may turn into an error later.
  cl_int failure() const;
  // Cut into pieces that each fit in a batch.
  std::vector<Operation> operations_for(const Transfer& transfer, Direction direction) const;
  // Throws CL_INVALID_OPERATION if its flags forbid it.
  void require_host_access(Direction direction) const;
  // Throws CL_INVALID_VALUE.
  void require_range(size_t start, size_t bytes) const;
  // Where it is mapped: in the program's own memory, or in a copy that lasts as long as it does.
  char* host_memory();
  const Memory& root() const { return parent ? parent->root() : *this; }

  const Ref<Context> context;
  const Ref<Memory> parent;
  const cl_mem_flags flags;
  const size_t offset = 0;
  const size_t size;
  char* const host_pointer;
  const uint64_t id = context->new_id();

  std::optional<ImageLayout> image;
  std::vector<cl_mem_properties> properties;
  std::vector<Mapping> mappings;
  // The event of the last unmap that reads the program's own memory.
  Ref<Event> last_unmap;
  std::vector<Action> destructor_callbacks;

 private:
  void append_to_creation(Operation operation);

  std::optional<Transfer> unsent_contents_;
  // Null before create_on_server. The operations that set it may outlive this object.
  std::shared_ptr<cl_int> failure_;
  std::unique_ptr<char, decltype(&std::free)> host_copy_{nullptr, std::free};
};

}  // namespace clserve
