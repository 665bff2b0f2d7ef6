// The baseline: a plain host program that launches a kernel on the first GPU.
//
// Usage: host SOURCE GLOBAL NUMBER LAUNCHES
//
// The kernel takes (from, to, float NUMBER), and the two buffers change places after each launch.
// One launch prints its profiled time; more print the time from the first enqueue to the end, with
// no profiling. With 0 or -1 launches it times the upload or download of GLOBAL floats in memory
// that the driver pins itself. Each is the median of 9 runs, in microseconds.
#include <stdio.h>
#include <stdlib.h>

#include "../benchmark/device.h"

int clCreateKernelsInProgram(Handle, unsigned, Handle*, unsigned*);
void* clEnqueueMapBuffer(Handle, Handle, unsigned, uint64_t, size_t, size_t, unsigned, Handle*,
                         Handle*, int*);
int clGetEventProfilingInfo(Handle, unsigned, size_t, void*, size_t*);

enum {
  GPU = 4,
  PROFILING = 2,
  READ_WRITE = 3,
  PINNED = 0x10,
  COPY_HOST = 0x20,
  START = 0x1282,
  END = 0x1283,
  RUNS = 9
};

static void check(int status) {
  if (status != 0) {
    fprintf(stderr, "OpenCL status %d\n", status);
    exit(1);
  }
}

int main(int argc, char** argv) {
  check(argc != 5);
  size_t global = atol(argv[2]);
  float number = atof(argv[3]);
  int launches = atoi(argv[4]);

  Handle platforms[16], device = NULL, kernel, event;
  unsigned count;
  check(clGetPlatformIDs(16, platforms, &count));
  for (unsigned i = 0; i < count && !device; i++) {
    clGetDeviceIDs(platforms[i], GPU, 1, &device, NULL);
  }
  Handle context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  Handle queue = clCreateCommandQueue(context, device, launches <= 1 ? PROFILING : 0, NULL);
  Handle program = clCreateProgramWithSource(context, 1, &argv[1], NULL, NULL);
  check(clBuildProgram(program, 0, NULL, "", NULL, NULL));
  check(clCreateKernelsInProgram(program, 1, &kernel, NULL));
  float* zeros = calloc(global, sizeof(float));
  Handle buffers[2];
  for (int i = 0; i < 2; i++) {
    buffers[i] = clCreateBuffer(context, COPY_HOST, global * sizeof(float), zeros, NULL);
  }
  check(clSetKernelArg(kernel, 2, sizeof number, &number));

  size_t bytes = global * sizeof(float);
  void* pinned = clEnqueueMapBuffer(queue, clCreateBuffer(context, PINNED, bytes, NULL, NULL), 1,
                                    READ_WRITE, 0, bytes, 0, NULL, NULL, NULL);

  float times[RUNS];
  for (int run = 0; run < RUNS; run++) {
    double started = now_us();
    for (int i = 0; i < launches; i++) {
      check(clSetKernelArg(kernel, 0, sizeof(Handle), &buffers[i % 2]));
      check(clSetKernelArg(kernel, 1, sizeof(Handle), &buffers[1 - i % 2]));
      check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, NULL, 0, NULL,
                                   launches == 1 ? &event : NULL));
    }
    if (launches <= 0) {
      Transfer* transfer = launches == 0 ? clEnqueueWriteBuffer : clEnqueueReadBuffer;
      check(transfer(queue, buffers[0], 0, 0, bytes, pinned, 0, NULL, &event));
    }
    check(clFinish(queue));
    times[run] = now_us() - started;
    if (launches <= 1) {
      uint64_t start, end;
      check(clGetEventProfilingInfo(event, START, sizeof start, &start, NULL));
      check(clGetEventProfilingInfo(event, END, sizeof end, &end, NULL));
      times[run] = (end - start) / 1e3;
    }
  }
  printf("%.1f\n", median(times, RUNS));
  return 0;
}
