// The host code of examples/sort.json and examples/gauss.json as a plain program at its best: it
// sets only the arguments that change, asks for no events, and waits once.
//
// Usage: loops TYPE SECONDS sort|gauss SOURCE N INPUT OUTPUT
//
// INPUT holds the keys, or a and then b. After one run to warm up, it runs for SECONDS, prints the
// median times without and with the transfers as JSON, and leaves the result in OUTPUT.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device.h"

enum { MAX_RUNS = 1000 };

static Device device;
static Handle buffers[3], kernels[3];
static unsigned n;

static void set(Handle kernel, unsigned index, unsigned value) {
  CL(clSetKernelArg(kernel, index, sizeof value, &value));
}

// Sets the first buffers, and then n.
static Handle kernel_of(Handle program, const char* name, unsigned buffer_count) {
  Handle kernel = clCreateKernel(program, name, NULL);
  for (unsigned i = 0; i < buffer_count; i++) {
    CL(clSetKernelArg(kernel, i, sizeof(Handle), &buffers[i]));
  }
  set(kernel, buffer_count, n);
  return kernel;
}

// Covers width x height with whole groups. A height of 0 stands for one dimension.
static void launch(Handle kernel, size_t width, size_t height, size_t across, size_t down) {
  size_t global[] = {(width + across - 1) / across * across, (height + down - 1) / down * down};
  size_t local[] = {across, down};
  CL(clEnqueueNDRangeKernel(device.queue, kernel, height ? 2 : 1, NULL, global, local, 0, NULL,
                            NULL));
}

static void sort(void) {
  int stages = 0;
  while (1ul << stages < n) stages++;
  for (int stage = 0; stage < stages; stage++) {
    for (int level = stage; level >= 0; level--) {
      set(kernels[0], 2, 1u << level);
      if (level >= stage - 1) set(kernels[0], 3, level == stage);
      launch(kernels[0], 1ul << (stages - 1), 0, 256, 1);
    }
  }
}

static void gauss(void) {
  for (unsigned t = 0; t < n - 1; t++) {
    set(kernels[0], 3, t);
    launch(kernels[0], 256, 0, 256, 1);
    set(kernels[1], 3, t);
    launch(kernels[1], n - t, n - t - 1, 64, 4);
  }
  for (unsigned t = n; t-- > 0;) {
    set(kernels[2], 4, t);
    launch(kernels[2], t + 1, 0, 64, 1);
  }
}

int main(int argc, char** argv) {
  require(argc == 8, "usage: loops TYPE SECONDS sort|gauss SOURCE N INPUT OUTPUT");
  bool sorts = strcmp(argv[3], "sort") == 0;
  n = atoi(argv[5]);
  device = open_device(argv[1]);
  size_t vector = 4ul * n, bytes[] = {sorts ? vector : vector * n, vector, vector};
  size_t input_bytes = bytes[0] + (sorts ? 0 : vector);
  char *input = malloc(input_bytes), *output = malloc(vector);
  FILE* file = fopen(argv[6], "r");
  require(file && fread(input, input_bytes, 1, file) == 1, "cannot read %s", argv[6]);
  for (int i = 0; i < (sorts ? 1 : 3); i++) buffers[i] = create_buffer(device, bytes[i]);
  Handle program = build_program(device, argv[4]);
  kernels[0] = sorts ? kernel_of(program, "compare", 1) : kernel_of(program, "pivot", 2);
  if (!sorts) {
    kernels[1] = kernel_of(program, "eliminate", 2);
    kernels[2] = kernel_of(program, "substitute", 3);
  }

  float alone[MAX_RUNS], whole[MAX_RUNS];
  int runs = 0;
  for (double end = 0; runs < 2 || (runs < MAX_RUNS && now_us() < end); runs++) {
    double start = now_us();
    for (int i = 0; i < (sorts ? 1 : 2); i++) {
      char* from = input + i * bytes[0];
      CL(clEnqueueWriteBuffer(device.queue, buffers[i], false, 0, bytes[i], from, 0, NULL, NULL));
    }
    CL(clFinish(device.queue));
    double written = now_us();
    (sorts ? sort : gauss)();
    CL(clFinish(device.queue));
    alone[runs] = now_us() - written;
    Handle result = buffers[sorts ? 0 : 2];
    CL(clEnqueueReadBuffer(device.queue, result, true, 0, vector, output, 0, NULL, NULL));
    whole[runs] = now_us() - start;
    if (runs == 0) end = now_us() + atof(argv[2]) * 1e6;
  }

  file = fopen(argv[7], "w");
  require(file && fwrite(output, vector, 1, file) == 1 && !fclose(file), "cannot write the result");
  printf("{\"median_us\": %f, \"with_transfers_us\": %f}\n", median(alone + 1, runs - 1),
         median(whole + 1, runs - 1));
  return 0;
}
