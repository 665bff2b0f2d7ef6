#include "support.h"

cl_platform_id platform;
cl_device_id device;
cl_context context;
cl_command_queue queue;
char last_report[1024];

static cl_program shared_program;
static struct {
  const char* name;
  void (*body)(void);
  bool is_test;
} cases[128];
static size_t case_count;

void add_case(const char* name, void (*body)(void), bool is_test) {
  CHECK(case_count < sizeof cases / sizeof *cases);
  cases[case_count++] = (__typeof__(*cases)){name, body, is_test};
}

void expect(long long actual, long long wanted, const char* what, const char* file, int line) {
  if (actual == wanted) return;
  fprintf(stderr, "%s:%d: %s is %lld, not %lld\n", file, line, what, actual, wanted);
  _Exit(1);
}

static void remember(const char* report, const void* details, size_t size, void* to) {
  snprintf(to, sizeof last_report, "%s", report);
}

cl_context new_context(void) {
  return MAKE(clCreateContext, NULL, 1, &device, remember, last_report);
}

cl_command_queue new_queue(cl_command_queue_properties properties) {
  return MAKE(clCreateCommandQueue, context, device, properties);
}

cl_program program_of(cl_context owner, const char* source) {
  return MAKE(clCreateProgramWithSource, owner, 1, &source, NULL);
}

cl_kernel kernel_named(const char* name) {
  if (!shared_program) {
    shared_program = program_of(context, "#include <kernels.cl>");
    OK(clBuildProgram(shared_program, 0, NULL, "-cl-kernel-arg-info", NULL, NULL));
  }
  return MAKE(clCreateKernel, shared_program, name);
}

cl_mem counting_buffer(size_t count) {
  int numbers[count];
  for (size_t i = 0; i < count; i++) numbers[i] = i;
  return MAKE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, sizeof numbers, numbers);
}

int int_at(cl_mem buffer, size_t index) {
  int value;
  OK(clEnqueueReadBuffer(queue, buffer, true, index * sizeof value, sizeof value, &value,
                         NO_EVENTS));
  return value;
}

cl_kernel adder(cl_mem buffer, int number) {
  cl_kernel kernel = kernel_named("add");
  SET(kernel, 0, buffer);
  SET(kernel, 1, number);
  return kernel;
}

cl_int launch(cl_command_queue on, cl_kernel kernel, size_t items, cl_event after,
              cl_event* event) {
  return clEnqueueNDRangeKernel(on, kernel, 1, NULL, &items, SIZES(1), after != NULL,
                                after ? &after : NULL, event);
}

cl_int status_of(cl_event event) {
  return INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

static unsigned short seed[3];

size_t random_below(size_t limit) { return nrand48(seed) % limit; }

unsigned char* random_bytes(size_t count) {
  unsigned char* bytes = malloc(count);
  // A prime period, so that no misplaced row or piece can match.
  size_t period = 65521;
  for (size_t i = 0; i < count && i < period; i++) bytes[i] = random_below(256);
  for (size_t i = period; i < count; i += period) {
    memcpy(bytes + i, bytes, count - i < period ? count - i : period);
  }
  return bytes;
}

// The driver refuses a handle of another kind.
void release_all(void** objects) {
  for (; *objects; objects++) {
    void* it = *objects;
    CHECK(!clReleaseMemObject(it) || !clReleaseEvent(it) || !clReleaseKernel(it) ||
          !clReleaseProgram(it) || !clReleaseSampler(it) || !clReleaseCommandQueue(it) ||
          !clReleaseContext(it));
  }
}

static void run(size_t index) {
  fprintf(stderr, "%s\n", cases[index].name);
  memset(seed, 0, sizeof seed);
  cases[index].body();
}

int main(int argc, char** argv) {
  OK(clGetPlatformIDs(1, &platform, NULL));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  context = new_context();
  queue = new_queue(0);
  for (size_t i = 0; argc == 1 && i < case_count; i++) {
    if (cases[i].is_test) run(i);
  }
  for (int name = 1; name < argc; name++) {
    size_t i = 0;
    while (i < case_count && strcmp(cases[i].name, argv[name]) != 0) i++;
    CHECK(i < case_count);
    run(i);
  }
  if (shared_program) RELEASE(shared_program);
  RELEASE(queue);
  // Every object holds its context, so this finds any that the driver has leaked.
  UNTIL(INFO(cl_uint, clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT) == 1);
  RELEASE(context);
}
