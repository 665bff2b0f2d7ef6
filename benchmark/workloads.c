// An ordinary OpenCL program, which does not know whether its device is local or remote.
// It repeats one workload, checks the result, and prints the median time.
//
//   workloads cpu|gpu SECONDS small|upload|download|launches|compute
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "device.h"

enum { SMALL = 1024, BULK = 16 << 20, LAUNCHES = 1000, MAX_TIMES = 1 << 20 };

// How often the compute-bound kernel's work-items square and add.
enum { CPU_ROUNDS = 1 << 8, GPU_ROUNDS = 1 << 20, COMPUTE_ITEMS = 1 << 20 };

static char SOURCE[] =
    "kernel void add(global const uint* a, global const uint* b, global uint* c) {"
    "  size_t i = get_global_id(0); c[i] = a[i] + b[i]; }"
    "kernel void count(global uint* c, uint by) { c[get_global_id(0)] += by; }"
    "kernel void churn(global const uint* a, global uint* c, uint rounds) {"
    "  uint x = a[get_global_id(0)];"
    "  for (uint i = 0; i < rounds; i++) x = x * x + i;"
    "  c[get_global_id(0)] = x; }";

static Device device;
static Handle kernel, on_a, on_b, on_c;
static uint32_t *a, *b, *c, rounds, calls;
static size_t length;

static void write_buffer(Handle buffer, uint32_t* from, bool blocking) {
  CL(clEnqueueWriteBuffer(device.queue, buffer, blocking, 0, 4 * length, from, 0, NULL, NULL));
}

static void read_buffer(Handle buffer) {
  CL(clEnqueueReadBuffer(device.queue, buffer, true, 0, 4 * length, c, 0, NULL, NULL));
}

static void set_buffer(unsigned index, Handle buffer) {
  CL(clSetKernelArg(kernel, index, sizeof buffer, &buffer));
}

static void launch(void) {
  CL(clEnqueueNDRangeKernel(device.queue, kernel, 1, NULL, &length, NULL, 0, NULL, NULL));
}

static void small(void) {
  set_buffer(0, on_a);
  set_buffer(1, on_b);
  set_buffer(2, on_c);
  write_buffer(on_a, a, false);
  write_buffer(on_b, b, false);
  launch();
  read_buffer(on_c);
}

// A driver may return from a blocking write before the device has the data.
static void upload(void) {
  write_buffer(on_c, a, true);
  CL(clFinish(device.queue));
}

static void download(void) { read_buffer(on_a); }

static void launches(void) {
  set_buffer(0, on_c);
  for (uint32_t by = 0; by < LAUNCHES; by++) {
    CL(clSetKernelArg(kernel, 1, sizeof by, &by));
    launch();
  }
  CL(clFinish(device.queue));
}

static void compute(void) {
  set_buffer(0, on_a);
  set_buffer(1, on_c);
  CL(clSetKernelArg(kernel, 2, sizeof rounds, &rounds));
  launch();
  CL(clFinish(device.queue));
}

static uint32_t sum(size_t i) { return a[i] + b[i]; }

static uint32_t same(size_t i) { return a[i]; }

static uint32_t counted(size_t i) { return b[i] + calls * (LAUNCHES * (LAUNCHES - 1) / 2); }

static uint32_t churned(size_t i) {
  uint32_t x = a[i];
  for (uint32_t round = 0; round < rounds; round++) x = x * x + round;
  return x;
}

typedef struct {
  const char *name, *kernel;
  size_t length;
  void (*run)(void);
  bool reads_back;
  uint32_t (*wanted)(size_t);
  size_t checked_stride;
} Workload;

static const Workload WORKLOADS[] = {
    {"small", "add", SMALL, small, true, sum, 1},
    {"upload", "add", BULK, upload, false, same, 1},
    {"download", "add", BULK, download, true, same, 1},
    {"launches", "count", 1, launches, false, counted, 1},
    {"compute", "churn", COMPUTE_ITEMS, compute, false, churned, COMPUTE_ITEMS / 16 + 1},
};

static void prepare(const char* type, const Workload* workload) {
  length = workload->length;
  rounds = strcmp(type, "gpu") == 0 ? GPU_ROUNDS : CPU_ROUNDS;
  a = malloc(4 * length), b = malloc(4 * length), c = malloc(4 * length);
  require(a && b && c, "no memory");
  for (size_t i = 0; i < length; i++) a[i] = 2654435761u * i, b[i] = i + 1;
  device = open_device(type);
  kernel = clCreateKernel(build_program(device, SOURCE), workload->kernel, NULL);
  on_a = create_buffer(device, 4 * length);
  on_b = create_buffer(device, 4 * length);
  on_c = create_buffer(device, 4 * length);
  write_buffer(on_a, a, true);
  write_buffer(on_c, b, true);
}

int main(int count, char** arguments) {
  const Workload* workload = NULL;
  for (size_t i = 0; count == 4 && i < sizeof WORKLOADS / sizeof *WORKLOADS; i++) {
    if (strcmp(arguments[3], WORKLOADS[i].name) == 0) workload = &WORKLOADS[i];
  }
  require(workload, "give a device type, seconds and a workload");
  prepare(arguments[1], workload);

  // The first call is not timed, since a driver may compile or allocate in it.
  workload->run();
  static float times[MAX_TIMES];
  double end = now_us() + 1e6 * atof(arguments[2]);
  for (calls = 1; calls == 1 || (calls <= MAX_TIMES && now_us() < end); calls++) {
    double start = now_us();
    workload->run();
    times[calls - 1] = now_us() - start;
  }

  if (!workload->reads_back) read_buffer(on_c);
  for (size_t i = 0; i < length; i += workload->checked_stride) {
    require(c[i] == workload->wanted(i), "element %zu is %u, not %u", i, c[i], workload->wanted(i));
  }
  double micros = median(times, calls - 1);
  printf("{\"median_us\": %.1f, \"gb_per_second\": %.3f}\n", micros, 4e-3 * length / micros);
}
