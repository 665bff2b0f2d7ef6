// What the OpenCL loader sees: three symbols, and the dispatch table.
#include "entry.h"
#include "object.h"

const cl_icd_dispatch& clserve::dispatch_table() {
  static const cl_icd_dispatch table = [] {
    cl_icd_dispatch filled{};
    for (auto add :
         {add_absent_entries, add_buffer_entries, add_buffer_command_entries, add_build_entries,
          add_context_entries, add_device_entries, add_event_entries, add_image_entries,
          add_image_command_entries, add_kernel_entries, add_launch_entries, add_map_entries,
          add_memory_entries, add_platform_entries, add_program_entries, add_queue_entries,
          add_sampler_entries, add_synchronization_entries}) {
      add(filled);
    }
    return filled;
  }();
  return table;
}

extern "C" {

[[gnu::visibility("default")]] cl_int clIcdGetPlatformIDsKHR(cl_uint capacity, cl_platform_id* out,
                                                             cl_uint* count) {
  return clserve::dispatch_table().clGetPlatformIDs(capacity, out, count);
}

[[gnu::visibility("default")]] void* clGetExtensionFunctionAddress(const char* name) {
  return clserve::dispatch_table().clGetExtensionFunctionAddress(name);
}

[[gnu::visibility("default")]] cl_int clGetPlatformInfo(cl_platform_id platform,
                                                        cl_platform_info query, size_t size,
                                                        void* value, size_t* size_out) {
  return clserve::dispatch_table().clGetPlatformInfo(platform, query, size, value, size_out);
}
}
