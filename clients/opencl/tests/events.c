#include <pthread.h>

#include "support.h"

static cl_event marker(cl_command_queue on, cl_event after) {
  cl_event event;
  OK(clEnqueueMarkerWithWaitList(on, after != NULL, after ? &after : NULL, &event));
  return event;
}

TEST(a_user_event_holds_back_only_what_follows_it) {
  cl_command_queue held = new_queue(0), third = new_queue(0);
  cl_mem buffer = counting_buffer(1);
  cl_kernel kernel = adder(buffer, 100);
  cl_event start = MAKE(clCreateUserEvent, context), first;
  OK(launch(held, kernel, 1, start, &first));
  cl_event behind = marker(held, NULL), across = marker(third, first);
  // The held launch keeps the argument that it was enqueued with.
  SET(kernel, 1, (int){1});
  OK(launch(queue, kernel, 1, NULL, NULL));
  EQUAL(int_at(buffer, 0), 1);
  CHECK(status_of(first) > CL_RUNNING && status_of(behind) > CL_RUNNING &&
        status_of(across) > CL_RUNNING);

  OK(clSetUserEventStatus(start, CL_COMPLETE));
  OK(clWaitForEvents(2, (cl_event[]){behind, across}));
  OK(launch(queue, kernel, 1, NULL, NULL));
  EQUAL(int_at(buffer, 0), 102);
  EQUAL(clSetUserEventStatus(start, CL_COMPLETE), CL_INVALID_OPERATION);
  EQUAL(clSetUserEventStatus(first, CL_COMPLETE), CL_INVALID_EVENT);
  RELEASE(held, third, buffer, kernel, start, first, behind, across);
}

TEST(an_out_of_order_queue_passes_a_held_command_until_a_barrier) {
  cl_command_queue any_order = new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_mem buffer = counting_buffer(1);
  cl_kernel kernel = adder(buffer, 1);
  cl_event start = MAKE(clCreateUserEvent, context), passing, barred;
  OK(launch(any_order, kernel, 1, start, NULL));
  OK(launch(any_order, kernel, 1, NULL, &passing));
  OK(clEnqueueBarrier(any_order));
  OK(launch(any_order, kernel, 1, NULL, &barred));
  OK(clWaitForEvents(1, &passing));
  EQUAL(int_at(buffer, 0), 1);
  OK(clSetUserEventStatus(start, CL_COMPLETE));
  OK(clFinish(any_order));
  EQUAL(status_of(barred), CL_COMPLETE);
  EQUAL(int_at(buffer, 0), 3);
  RELEASE(any_order, buffer, kernel, start, passing, barred);
}

TEST(a_failed_user_event_ends_what_waits_for_it) {
  cl_mem buffer = counting_buffer(1);
  cl_kernel kernel = adder(buffer, 1);
  cl_event start = MAKE(clCreateUserEvent, context), first, second;
  OK(launch(queue, kernel, 1, start, &first));
  OK(launch(queue, kernel, 1, first, &second));
  OK(clSetUserEventStatus(start, -7));
  EQUAL(clWaitForEvents(1, &second), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  CHECK(status_of(first) < 0);
  int value;
  EQUAL(clEnqueueReadBuffer(queue, buffer, true, 0, 4, &value, 1, &start, NULL),
        CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  OK(launch(queue, kernel, 1, NULL, NULL));
  EQUAL(int_at(buffer, 0), 1);
  RELEASE(buffer, kernel, start, first, second);
}

TEST(a_long_chain_of_held_commands_runs) {
  enum { LENGTH = 5000 };
  cl_mem buffer = counting_buffer(1);
  cl_kernel kernel = adder(buffer, 1);
  cl_event start = MAKE(clCreateUserEvent, context);
  for (int i = 0; i < LENGTH; i++) OK(launch(queue, kernel, 1, i == 0 ? start : NULL, NULL));
  OK(clSetUserEventStatus(start, CL_COMPLETE));
  EQUAL(int_at(buffer, 0), LENGTH);
  RELEASE(buffer, kernel, start);
}

static void* complete_once_awaited(void* event) {
  UNTIL(INFO(cl_uint, clGetEventInfo, event, CL_EVENT_REFERENCE_COUNT) > 1);
  OK(clSetUserEventStatus(event, CL_COMPLETE));
  return NULL;
}

TEST(another_thread_ends_a_blocking_calls_wait) {
  cl_mem buffer = counting_buffer(2);
  cl_event start = MAKE(clCreateUserEvent, context);
  pthread_t thread;
  OK(pthread_create(&thread, NULL, complete_once_awaited, start));
  int value;
  OK(clEnqueueReadBuffer(queue, buffer, true, 4, sizeof value, &value, 1, &start, NULL));
  EQUAL(value, 1);
  OK(pthread_join(thread, NULL));
  RELEASE(buffer, start);
}

static pthread_t main_thread;

static void note_status(cl_event event, cl_int status, void* seen) {
  CHECK(!pthread_equal(pthread_self(), main_thread));
  CHECK(status_of(event) <= status);
  *(atomic_int*)seen |= status < 0 ? 8 : 1 << status;
}

TEST(commands_run_and_call_back_with_no_flush_and_no_wait) {
  main_thread = pthread_self();
  cl_mem buffer = counting_buffer(2);
  cl_event read, failed = MAKE(clCreateUserEvent, context);
  atomic_int seen = 0;
  int value;
  OK(clEnqueueReadBuffer(queue, buffer, false, 4, sizeof value, &value, 0, NULL, &read));
  for (int status = CL_COMPLETE; status <= CL_SUBMITTED; status++) {
    OK(clSetEventCallback(read, status, note_status, &seen));
  }
  EQUAL(clSetEventCallback(read, CL_QUEUED, note_status, &seen), CL_INVALID_VALUE);
  RELEASE(read);
  OK(clSetUserEventStatus(failed, -1));
  OK(clSetEventCallback(failed, CL_COMPLETE, note_status, &seen));
  UNTIL(seen == 15);
  EQUAL(value, 1);
  RELEASE(buffer, failed);
}

TEST(profiling_times_are_in_order) {
  cl_command_queue profiled = new_queue(CL_QUEUE_PROFILING_ENABLE);
  cl_mem buffer = counting_buffer(64);
  cl_kernel kernel = adder(buffer, 1);
  cl_event events[3], plain = marker(queue, NULL);
  int value = 0;
  OK(clEnqueueWriteBuffer(profiled, buffer, false, 0, sizeof value, &value, 0, NULL, &events[0]));
  OK(launch(profiled, kernel, 64, NULL, &events[1]));
  events[2] = marker(profiled, NULL);
  OK(clFlush(profiled));
  UNTIL(status_of(events[2]) == CL_COMPLETE);
  cl_ulong last_end = 1;
  for (int i = 0; i < 3; i++) {
    cl_ulong times[5];
    for (int t = 0; t < 5; t++) {
      times[t] =
          INFO(cl_ulong, clGetEventProfilingInfo, events[i], CL_PROFILING_COMMAND_QUEUED + t);
      CHECK(times[t] >= (t ? times[t - 1] : 1));
    }
    CHECK(times[2] >= last_end);
    last_end = times[3];
  }
  EQUAL(INFO(cl_command_type, clGetEventInfo, events[1], CL_EVENT_COMMAND_TYPE),
        CL_COMMAND_NDRANGE_KERNEL);
  EQUAL(clGetEventProfilingInfo(plain, CL_PROFILING_COMMAND_END, 0, NULL, NULL),
        CL_PROFILING_INFO_NOT_AVAILABLE);
  RELEASE(profiled, buffer, kernel, events[0], events[1], events[2], plain);
}
