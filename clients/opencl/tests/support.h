// The driver's tests are one OpenCL program, which knows the driver only through the loader.
//
// Usage: tests [NAME...]
//
// With no name it runs every TEST. A SCENARIO needs something done to it, and runs only by name.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl_icd.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void add_case(const char* name, void (*body)(void), bool is_test);
#define CASE(name, is_test)                                                                     \
  static void name(void);                                                                       \
  __attribute__((constructor)) static void add_##name(void) { add_case(#name, name, is_test); } \
  static void name(void)
#define TEST(name) CASE(name, true)
#define SCENARIO(name) CASE(name, false)

void expect(long long actual, long long wanted, const char* what, const char* file, int line);
#define EQUAL(actual, wanted) \
  expect((long long)(actual), (long long)(wanted), #actual, __FILE__, __LINE__)
#define CHECK(condition) EQUAL(!!(condition), true)
#define OK(call) EQUAL(call, CL_SUCCESS)

// These call a function whose last parameter is errcode_ret.
#define MAKE(function, ...)                              \
  ({                                                     \
    cl_int status_ = 1;                                  \
    __auto_type made_ = function(__VA_ARGS__, &status_); \
    expect(status_, 0, #function, __FILE__, __LINE__);   \
    made_;                                               \
  })
#define REFUSED(wanted, function, ...)                      \
  do {                                                      \
    cl_int status_ = 1;                                     \
    void* made_ = function(__VA_ARGS__, &status_);          \
    expect(status_, wanted, #function, __FILE__, __LINE__); \
    CHECK(!made_);                                          \
  } while (0)

// The value of a query, which must have the size of that type.
#define INFO(type, function, ...)                              \
  ({                                                           \
    type value_;                                               \
    size_t size_;                                              \
    OK(function(__VA_ARGS__, sizeof value_, &value_, &size_)); \
    EQUAL(size_, sizeof value_);                               \
    value_;                                                    \
  })
#define TEXT(function, ...)                               \
  ({                                                      \
    static char text_[8192];                              \
    OK(function(__VA_ARGS__, sizeof text_, text_, NULL)); \
    text_;                                                \
  })

// The last three arguments of a clEnqueue call.
#define NO_EVENTS 0, NULL, NULL
#define SIZES(...) ((const size_t[]){__VA_ARGS__})
#define SET(kernel, index, value) OK(clSetKernelArg(kernel, index, sizeof(value), &(value)))
// driver_tests.py gives up if this never holds.
#define UNTIL(condition) \
  while (!(condition)) sched_yield()

// All tests share these, since a context and a build take longer than a test.
extern cl_platform_id platform;
extern cl_device_id device;
extern cl_context context;
extern cl_command_queue queue;
// What the callback of any context of `new_context` was told last.
extern char last_report[1024];

cl_context new_context(void);
cl_command_queue new_queue(cl_command_queue_properties properties);
cl_program program_of(cl_context owner, const char* source);
// A new kernel of kernels.cl.
cl_kernel kernel_named(const char* name);
// Of the ints 0, 1, 2 and so on.
cl_mem counting_buffer(size_t count);
int int_at(cl_mem buffer, size_t index);
// The kernel `add`, which adds the number to each int.
cl_kernel adder(cl_mem buffer, int number);
cl_int launch(cl_command_queue on, cl_kernel kernel, size_t items, cl_event after, cl_event* event);
cl_int status_of(cl_event event);

// Seeded, so that each run is the same.
size_t random_below(size_t limit);
unsigned char* random_bytes(size_t count);

// Releases objects of any kinds.
void release_all(void** objects);
#define RELEASE(...) release_all((void*[]){__VA_ARGS__, NULL})
