// What the timing loop in client.c asks of each way to make a call.
#include "support.h"

// One client's two inputs and its output, each of `length` floats.
typedef struct {
  float *a, *b, *c;
  size_t length;
} Arrays;

typedef struct {
  const char* name;
  void (*open)(const Arrays*, char** arguments);
  void (*call)(const Arrays*);
  bool adds;  // Otherwise the answer is the first input.
} Way;

extern const Way OPENCL, OPENCL_NEW_SOURCE, HTTP, TCP;

// A format for the source, which takes the end of the kernel's name.
#define SOURCE                                                                          \
  "kernel void add%s(global const float* a, global const float* b, global float* c) { " \
  "size_t i = get_global_id(0); c[i] = a[i] + b[i]; }"
