// The call as a plain host program at its best: it keeps its kernel and buffers, and waits once.
// With PoCL's remote driver, this is the peer's client.
#include <stdio.h>
#include <sys/random.h>

#include "client.h"
#include "device.h"

static Device device;
static Handle kernel, buffers[3];

static void build(const char* suffix) {
  char text[512], name[64];
  snprintf(text, sizeof text, SOURCE, suffix);
  snprintf(name, sizeof name, "add%s", suffix);
  kernel = clCreateKernel(build_program(device, text), name, NULL);
  for (int i = 0; i < 3; i++) CL(clSetKernelArg(kernel, i, sizeof(Handle), &buffers[i]));
}

static void prepare(const Arrays* arrays, char** arguments) {
  device = open_device(arguments[0]);
  for (int i = 0; i < 3; i++) buffers[i] = create_buffer(device, arrays->length * sizeof(float));
  build("");
}

static void call(const Arrays* arrays) {
  size_t bytes = arrays->length * sizeof(float);
  CL(clEnqueueWriteBuffer(device.queue, buffers[0], false, 0, bytes, arrays->a, 0, NULL, NULL));
  CL(clEnqueueWriteBuffer(device.queue, buffers[1], false, 0, bytes, arrays->b, 0, NULL, NULL));
  CL(clEnqueueNDRangeKernel(device.queue, kernel, 1, NULL, &arrays->length, NULL, 0, NULL, NULL));
  CL(clEnqueueReadBuffer(device.queue, buffers[2], true, 0, bytes, arrays->c, 0, NULL, NULL));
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

const Way OPENCL = {"opencl", prepare, call, true};
const Way OPENCL_NEW_SOURCE = {"new-source", prepare, build_and_call, true};
