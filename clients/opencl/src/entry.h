// Turns plain functions that throw into the entry points of the dispatch table.
#pragma once

#include <CL/cl_icd.h>

#include <cstring>
#include <exception>
#include <string>
#include <type_traits>
#include <vector>

#include "error.h"
#include "threads.h"

namespace clserve {

// The answer to a clGet*Info query.
struct Info {
  std::string bytes;

  // State T wherever the value's own type is not the query's.
  template <typename T>
  static Info of(const T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    return {std::string(reinterpret_cast<const char*>(&value), sizeof(T))};
  }

  template <typename T>
  static Info list(const std::vector<T>& values) {
    Info info;
    for (const T& value : values) info.bytes += of(value).bytes;
    return info;
  }

  static Info text(const std::string& value) { return {value + '\0'}; }

  void copy_to(size_t size, void* value, size_t* size_out) const {
    if (value) {
      require(size >= bytes.size(), CL_INVALID_VALUE);
      std::memcpy(value, bytes.data(), bytes.size());
    }
    if (size_out) *size_out = bytes.size();
  }
};

// Answers a call that lists things: as many as fit, and how many there are.
template <typename T>
void copy_list(const std::vector<T>& items, cl_uint capacity, T* out, cl_uint* count) {
  require(!out || capacity > 0, CL_INVALID_VALUE);
  for (size_t i = 0; out && i < capacity && i < items.size(); i++) out[i] = items[i];
  if (count) *count = items.size();
}

// Runs the body under the lock, and gives its status.
template <typename Body>
cl_int guarded(Body body) {
  Lock lock;
  try {
    body();
    return CL_SUCCESS;
  } catch (const Error& error) {
    return error.status;
  } catch (const std::exception&) {
    return CL_OUT_OF_HOST_MEMORY;
  }
}

template <auto function>
struct Entry;

template <typename... Args, void (*function)(Args...)>
struct Entry<function> {
  static cl_int call(Args... args) {
    return guarded([&] { function(args...); });
  }
};

template <typename... Args, Info (*function)(Args...)>
struct Entry<function> {
  static cl_int call(Args... args, size_t size, void* value, size_t* size_out) {
    return guarded([&] { function(args...).copy_to(size, value, size_out); });
  }
};

template <typename Result, typename... Args, Result* (*function)(Args...)>
struct Entry<function> {
  static Result* call(Args... args, cl_int* status_out) {
    Result* result = nullptr;
    cl_int status = guarded([&] { result = function(args...); });
    if (status_out) *status_out = status;
    return result;
  }
};

// The function's result decides the entry point's last parameters: none for void, errcode_ret for a
// handle, and the three of a query for Info.
template <auto function>
constexpr auto entry = &Entry<function>::call;

// Each fills in its file's part of the table.
void add_absent_entries(cl_icd_dispatch& table);
void add_buffer_entries(cl_icd_dispatch& table);
void add_buffer_command_entries(cl_icd_dispatch& table);
void add_build_entries(cl_icd_dispatch& table);
void add_context_entries(cl_icd_dispatch& table);
void add_device_entries(cl_icd_dispatch& table);
void add_event_entries(cl_icd_dispatch& table);
void add_image_entries(cl_icd_dispatch& table);
void add_image_command_entries(cl_icd_dispatch& table);
void add_kernel_entries(cl_icd_dispatch& table);
void add_launch_entries(cl_icd_dispatch& table);
void add_map_entries(cl_icd_dispatch& table);
void add_memory_entries(cl_icd_dispatch& table);
void add_platform_entries(cl_icd_dispatch& table);
void add_program_entries(cl_icd_dispatch& table);
void add_queue_entries(cl_icd_dispatch& table);
void add_sampler_entries(cl_icd_dispatch& table);
void add_synchronization_entries(cl_icd_dispatch& table);

}  // namespace clserve
