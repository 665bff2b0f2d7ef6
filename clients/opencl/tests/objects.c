// Platforms, devices, contexts, queues, and what is absent.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

TEST(every_entry_point_is_there) {
  void** table = *(void***)platform;
  for (size_t i = 0; i < sizeof(cl_icd_dispatch) / sizeof *table; i++) CHECK(table[i]);
}

TEST(the_platform_and_device_describe_themselves) {
  EQUAL(strcmp(TEXT(clGetPlatformInfo, platform, CL_PLATFORM_NAME), "clserve"), 0);
  EQUAL(INFO(cl_platform_id, clGetDeviceInfo, device, CL_DEVICE_PLATFORM), platform);
  EQUAL(INFO(cl_version, clGetDeviceInfo, device, CL_DEVICE_NUMERIC_VERSION),
        CL_MAKE_VERSION(3, 0, 0));
  CHECK(
      strstr(TEXT(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS), "cl_khr_byte_addressable_store"));
  CHECK(strstr(TEXT(clGetPlatformInfo, platform, CL_PLATFORM_EXTENSIONS), "byte_addressable"));
  char small[2];
  EQUAL(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof small, small, NULL), CL_INVALID_VALUE);
  EQUAL(clGetDeviceInfo(device, 7, 0, NULL, NULL), CL_INVALID_VALUE);
  cl_uint count;
  EQUAL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CUSTOM, 0, NULL, &count), CL_DEVICE_NOT_FOUND);
  EQUAL(clGetDeviceIDs(platform, 1 << 9, 0, NULL, &count), CL_INVALID_DEVICE_TYPE);
}

TEST(absent_features_are_reported_and_refused) {
  EQUAL(INFO(cl_bitfield, clGetDeviceInfo, device, CL_DEVICE_SVM_CAPABILITIES), 0);
  CHECK(!clSVMAlloc(context, CL_MEM_READ_WRITE, 4, 0));
  EQUAL(INFO(cl_bool, clGetDeviceInfo, device, CL_DEVICE_PIPE_SUPPORT), false);
  REFUSED(CL_INVALID_OPERATION, clCreatePipe, context, 0, 4, 4, NULL);
  cl_mem buffer = counting_buffer(1);
  EQUAL(clGetPipeInfo(buffer, CL_PIPE_PACKET_SIZE, 0, NULL, NULL), CL_INVALID_MEM_OBJECT);
  RELEASE(buffer);
  EQUAL(*TEXT(clGetDeviceInfo, device, CL_DEVICE_IL_VERSION), 0);
  REFUSED(CL_INVALID_OPERATION, clCreateProgramWithIL, context, "spir", 4);
  EQUAL(INFO(cl_bitfield, clGetDeviceInfo, device, CL_DEVICE_EXECUTION_CAPABILITIES),
        CL_EXEC_KERNEL);
  EQUAL(clEnqueueNativeKernel(queue, free, NULL, 0, 0, NULL, NULL, NO_EVENTS),
        CL_INVALID_OPERATION);
  EQUAL(INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_PARTITION_MAX_SUB_DEVICES), 0);
  cl_device_partition_property halves[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
  EQUAL(clCreateSubDevices(device, halves, 0, NULL, NULL), CL_INVALID_VALUE);
  CHECK(!strstr(TEXT(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS), "command_buffer"));
}

TEST(bad_contexts_and_queues_are_refused) {
  cl_context_properties own = (cl_context_properties)platform;
  cl_context_properties twice[] = {CL_CONTEXT_PLATFORM, own, CL_CONTEXT_PLATFORM, own, 0};
  REFUSED(CL_INVALID_PROPERTY, clCreateContext, twice, 1, &device, NULL, NULL);
  REFUSED(CL_INVALID_VALUE, clCreateContext, NULL, 1, &device, NULL, &own);
  cl_context_properties once[] = {CL_CONTEXT_PLATFORM, own, 0};
  REFUSED(CL_DEVICE_NOT_FOUND, clCreateContextFromType, once, CL_DEVICE_TYPE_CUSTOM, NULL, NULL);
  REFUSED(CL_INVALID_VALUE, clCreateCommandQueue, context, device, 1 << 9);
  REFUSED(CL_INVALID_DEVICE, clCreateCommandQueue, context, NULL, 0);
  REFUSED(CL_INVALID_CONTEXT, clCreateCommandQueue, (cl_context)queue, device, 0);
}

static void count_context(cl_context gone, void* count) { ++*(atomic_int*)count; }

TEST(a_second_context_is_apart_and_lives_as_long_as_its_objects) {
  cl_context_properties given[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
  cl_context other = MAKE(clCreateContextFromType, given, CL_DEVICE_TYPE_DEFAULT, NULL, NULL);
  atomic_int destroyed = 0;
  OK(clSetContextDestructorCallback(other, count_context, &destroyed));
  cl_command_queue its_queue = MAKE(clCreateCommandQueueWithProperties, other, device, NULL);
  int value = 42;
  cl_mem its_buffer = MAKE(clCreateBuffer, other, CL_MEM_COPY_HOST_PTR, sizeof value, &value);
  cl_event ours = MAKE(clCreateUserEvent, context);
  RELEASE(other);

  EQUAL(clEnqueueReadBuffer(queue, its_buffer, true, 0, 4, &value, NO_EVENTS), CL_INVALID_CONTEXT);
  EQUAL(clEnqueueMarkerWithWaitList(its_queue, 1, &ours, NULL), CL_INVALID_CONTEXT);
  value = 0;
  OK(clEnqueueReadBuffer(its_queue, its_buffer, true, 0, sizeof value, &value, NO_EVENTS));
  EQUAL(value, 42);
  EQUAL(destroyed, 0);
  RELEASE(its_buffer, its_queue, ours);
  UNTIL(destroyed == 1);
}

TEST(references_are_counted) {
  cl_command_queue own = new_queue(CL_QUEUE_PROFILING_ENABLE);
  OK(clRetainCommandQueue(own));
  EQUAL(INFO(cl_uint, clGetCommandQueueInfo, own, CL_QUEUE_REFERENCE_COUNT), 2);
  EQUAL(INFO(cl_bitfield, clGetCommandQueueInfo, own, CL_QUEUE_PROPERTIES),
        CL_QUEUE_PROFILING_ENABLE);
  cl_mem buffer = counting_buffer(1);
  EQUAL(INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_REFERENCE_COUNT), 1);
  RELEASE(own, own, buffer);
}

enum { THREADS = 4, ROUNDS = 25 };

static void* add_in_rounds(void* shared_queue) {
  cl_command_queue own = new_queue(0);
  cl_mem buffer = counting_buffer(8);
  cl_kernel kernel = adder(buffer, 3);
  for (int round = 1, last; round <= ROUNDS; round++) {
    cl_command_queue on = round % 2 ? own : shared_queue;
    OK(launch(on, kernel, 8, NULL, NULL));
    OK(clEnqueueReadBuffer(on, buffer, true, 7 * sizeof last, sizeof last, &last, NO_EVENTS));
    EQUAL(last, 7 + 3 * round);
  }
  RELEASE(kernel, buffer, own);
  return NULL;
}

TEST(threads_share_a_context_and_a_queue) {
  RELEASE(kernel_named("add"));
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) OK(pthread_create(&threads[i], NULL, add_in_rounds, queue));
  for (int i = 0; i < THREADS; i++) OK(pthread_join(threads[i], NULL));
}

// Not a TEST, since a sanitizer's own locks do not survive a fork.
SCENARIO(forks) {
  cl_mem buffer = counting_buffer(4);
  pid_t child = fork();
  if (child == 0) {
    EQUAL(clFinish(queue), CL_INVALID_COMMAND_QUEUE);
    context = new_context();
    queue = new_queue(0);
    EQUAL(int_at(counting_buffer(3), 2), 2);
    exit(0);
  }
  int status;
  EQUAL(waitpid(child, &status, 0), child);
  EQUAL(status, 0);
  EQUAL(int_at(buffer, 3), 3);
  RELEASE(buffer);
}
