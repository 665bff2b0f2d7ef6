// What a program sees when a kernel, the server or the network fails.
#include "support.h"

// Tells driver_tests.py that it is its turn, and waits until it has acted.
static void pause_for_test(void) {
  puts("ready");
  fflush(stdout);
  EQUAL(getchar(), '\n');
}

static void expect_lost(cl_context lost, cl_command_queue its_queue, cl_mem buffer) {
  int value;
  EQUAL(clEnqueueReadBuffer(its_queue, buffer, true, 0, sizeof value, &value, NO_EVENTS),
        CL_OUT_OF_RESOURCES);
  CHECK(strstr(last_report, "The context is lost."));
  EQUAL(clFinish(its_queue), CL_OUT_OF_RESOURCES);
  REFUSED(CL_OUT_OF_RESOURCES, clCreateBuffer, lost, 0, 4, NULL);
}

static void lose_another_context_to(const char* source, const char* timeout_ms) {
  cl_mem ours = counting_buffer(2);
  setenv("CLSERVE_TIMEOUT_MS", timeout_ms, true);
  cl_context other = new_context();
  unsetenv("CLSERVE_TIMEOUT_MS");
  cl_command_queue its_queue = MAKE(clCreateCommandQueue, other, device, 0);
  cl_program program = program_of(other, source);
  OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
  cl_kernel kernel = MAKE(clCreateKernel, program, "bad");
  cl_mem buffer = MAKE(clCreateBuffer, other, 0, 4, NULL);
  cl_event event;
  SET(kernel, 0, buffer);
  OK(launch(its_queue, kernel, 1, NULL, &event));
  EQUAL(clWaitForEvents(1, &event), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  expect_lost(other, its_queue, buffer);
  RELEASE(event, kernel, program, buffer, its_queue, other);
  EQUAL(int_at(ours, 1), 1);
  RELEASE(ours, new_context());
}

SCENARIO(crashes) {
  lose_another_context_to("kernel void bad(global int* v) { v[1L << 30] = 1; }", "");
}

SCENARIO(never_ends) {
  lose_another_context_to("kernel void bad(volatile global int* v) { while (v[0] == 0) {} }",
                          "2000");
}

SCENARIO(idles) {
  cl_mem buffer = counting_buffer(2);
  pause_for_test();
  EQUAL(int_at(buffer, 1), 1);
  RELEASE(buffer);
}

SCENARIO(loses_the_server) {
  cl_mem buffer = counting_buffer(2);
  EQUAL(int_at(buffer, 1), 1);
  pause_for_test();
  expect_lost(context, queue, buffer);
  RELEASE(buffer);
}

static void finish_and_exit(const char* report, const void* details, size_t size, void* its_queue) {
  CHECK(clFinish(*(cl_command_queue*)its_queue) != CL_SUCCESS);
  exit(0);
}

SCENARIO(exits_in_its_callback) {
  cl_command_queue its_queue;
  context = MAKE(clCreateContext, NULL, 1, &device, finish_and_exit, &its_queue);
  its_queue = new_queue(0);
  launch(its_queue, adder(counting_buffer(1), 1), 1, NULL, NULL);
  clFinish(its_queue);
  CHECK(!"called back");
}

// Three launches in three batches. It prints the last status, and the count if that is known.
SCENARIO(counts) {
  cl_mem buffer = counting_buffer(1);
  cl_kernel kernel = adder(buffer, 1);
  cl_int status = CL_SUCCESS;
  int count = -1;
  for (int i = 0; i < 3 && status == CL_SUCCESS; i++) {
    status = launch(queue, kernel, 1, NULL, NULL);
    if (!status)
      status = clEnqueueReadBuffer(queue, buffer, true, 0, sizeof count, &count, NO_EVENTS);
  }
  printf("status %d, count %d\n", status, status ? -1 : count);
  RELEASE(kernel, buffer);
}

// Two contexts ask for more than the tenant may hold.
SCENARIO(runs_out_of_memory) {
  size_t all = INFO(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_GLOBAL_MEM_SIZE);
  cl_context rival = new_context();
  cl_command_queue its_queue = MAKE(clCreateCommandQueue, rival, device, 0);
  cl_mem taken = MAKE(clCreateBuffer, rival, 0, all / 4 * 3, NULL);
  OK(clEnqueueMigrateMemObjects(its_queue, 1, &taken, 0, NO_EVENTS));
  OK(clFinish(its_queue));
  REFUSED(CL_MEM_OBJECT_ALLOCATION_FAILURE, clCreateBuffer, rival, 0, all / 2, NULL);

  cl_mem small = counting_buffer(2), large = MAKE(clCreateBuffer, context, 0, all / 2, NULL);
  // The call that uses it fails, or else the next wait, whose data would be stale.
  int value;
  cl_int status = clEnqueueCopyBuffer(queue, large, small, 0, 4, 4, NO_EVENTS);
  if (!status) status = clEnqueueReadBuffer(queue, small, true, 4, sizeof value, &value, NO_EVENTS);
  EQUAL(status, CL_MEM_OBJECT_ALLOCATION_FAILURE);
  EQUAL(int_at(small, 1), 1);
  RELEASE(small, large, taken, its_queue, rival);
}

SCENARIO(asks_for_a_bad_timeout) {
  setenv("CLSERVE_TIMEOUT_MS", "5s", true);
  REFUSED(CL_DEVICE_NOT_AVAILABLE, clCreateContext, NULL, 1, &device, NULL, NULL);
}

SCENARIO(exits_with_work_in_flight) {
  cl_mem buffer = counting_buffer(1);
  cl_kernel kernel = adder(buffer, 1);
  for (int i = 0; i < 100; i++) OK(launch(queue, kernel, 1, NULL, NULL));
  OK(clFlush(queue));
  exit(0);
}
