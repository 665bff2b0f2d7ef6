// The call as a plain host program at its best: it keeps its kernel and buffers, and waits once.
// With PoCL's remote driver, this is the peer's client. The few OpenCL functions are declared here,
// so that no headers need to be installed.
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>

#include "client.h"

typedef void* Handle;
int clGetPlatformIDs(unsigned, Handle*, unsigned*);
int clGetDeviceIDs(Handle, uint64_t, unsigned, Handle*, unsigned*);
Handle clCreateContext(void*, unsigned, Handle*, void*, void*, int*);
Handle clCreateCommandQueue(Handle, Handle, uint64_t, int*);
Handle clCreateProgramWithSource(Handle, unsigned, char**, size_t*, int*);
int clBuildProgram(Handle, unsigned, Handle*, const char*, void*, void*);
Handle clCreateKernel(Handle, const char*, int*);
Handle clCreateBuffer(Handle, uint64_t, size_t, void*, int*);
int clSetKernelArg(Handle, unsigned, size_t, const void*);
int clEnqueueNDRangeKernel(Handle, Handle, unsigned, size_t*, const size_t*, size_t*, unsigned,
                           Handle*, Handle*);
typedef int Transfer(Handle, Handle, unsigned, size_t, size_t, void*, unsigned, Handle*, Handle*);
Transfer clEnqueueWriteBuffer, clEnqueueReadBuffer;

#define CL(call)                                                 \
  do {                                                           \
    int status = call;                                           \
    require(status == 0, "OpenCL status %d: %s", status, #call); \
  } while (0)

enum { CPU = 2, GPU = 4, READ_WRITE = 1 };

static Handle device, context, queue, kernel, buffers[3];

static void build(const char* suffix) {
  char text[512], name[64], *source = text;
  snprintf(text, sizeof text, SOURCE, suffix);
  snprintf(name, sizeof name, "add%s", suffix);
  Handle program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  CL(clBuildProgram(program, 0, NULL, "", NULL, NULL));
  kernel = clCreateKernel(program, name, NULL);
  for (int i = 0; i < 3; i++) CL(clSetKernelArg(kernel, i, sizeof(Handle), &buffers[i]));
}

static void open_device(const Arrays* arrays, char** arguments) {
  Handle platforms[16];
  unsigned count;
  CL(clGetPlatformIDs(16, platforms, &count));
  for (unsigned i = 0; i < count && !device; i++) {
    clGetDeviceIDs(platforms[i], strcmp(arguments[0], "gpu") == 0 ? GPU : CPU, 1, &device, NULL);
  }
  require(device, "there is no OpenCL device of type %s", arguments[0]);
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueue(context, device, 0, NULL);
  for (int i = 0; i < 3; i++) {
    buffers[i] = clCreateBuffer(context, READ_WRITE, arrays->length * sizeof(float), NULL, NULL);
  }
  build("");
}

static void call(const Arrays* arrays) {
  size_t bytes = arrays->length * sizeof(float);
  CL(clEnqueueWriteBuffer(queue, buffers[0], false, 0, bytes, arrays->a, 0, NULL, NULL));
  CL(clEnqueueWriteBuffer(queue, buffers[1], false, 0, bytes, arrays->b, 0, NULL, NULL));
  CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &arrays->length, NULL, 0, NULL, NULL));
  CL(clEnqueueReadBuffer(queue, buffers[2], true, 0, bytes, arrays->c, 0, NULL, NULL));
}

// A new name defeats the driver's cache. The launch counts, because PoCL compiles inside it.
static void build_and_call(const Arrays* arrays) {
  unsigned long random;
  char suffix[32];
  require(getrandom(&random, sizeof random, 0) == sizeof random, "getrandom: %m");
  snprintf(suffix, sizeof suffix, "_%lx", random);
  build(suffix);
  call(arrays);
}

const Way OPENCL = {"opencl", open_device, call, true};
const Way OPENCL_NEW_SOURCE = {"new-source", open_device, build_and_call, true};
