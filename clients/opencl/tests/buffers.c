#include "support.h"

// More than two of the pieces that a transfer is cut into.
enum { LARGE = (17 << 20) + 13 };

static void expect_contents(cl_mem buffer, const unsigned char* wanted, size_t size) {
  unsigned char* actual = malloc(size);
  OK(clEnqueueReadBuffer(queue, buffer, true, 0, size, actual, NO_EVENTS));
  EQUAL(memcmp(actual, wanted, size), 0);
  free(actual);
}

TEST(large_transfers_arrive_whole) {
  unsigned char *first = random_bytes(LARGE), *second = random_bytes(LARGE);
  cl_mem buffer = MAKE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, LARGE, first);
  memcpy(first + 5, second, LARGE - 9);
  OK(clEnqueueWriteBuffer(queue, buffer, false, 5, LARGE - 9, second, NO_EVENTS));
  expect_contents(buffer, first, LARGE);
  RELEASE(buffer);
  free(first);
  free(second);
}

TEST(the_memory_of_a_small_write_can_be_reused_at_once) {
  cl_mem buffer = counting_buffer(100);
  for (int i = 0, value; i < 100; i++) {
    value = -i;
    OK(clEnqueueWriteBuffer(queue, buffer, i % 3 != 0, i * sizeof i, sizeof i, &value, NO_EVENTS));
  }
  EQUAL(int_at(buffer, 1), -1);
  EQUAL(int_at(buffer, 42), -42);
  RELEASE(buffer);
}

TEST(a_blocking_write_ends_the_reads_before_it) {
  cl_mem buffer = counting_buffer(4);
  int read = 0, written = 9;
  OK(clEnqueueReadBuffer(queue, buffer, false, 12, sizeof read, &read, NO_EVENTS));
  OK(clEnqueueWriteBuffer(queue, buffer, true, 0, sizeof written, &written, NO_EVENTS));
  EQUAL(read, 3);
  RELEASE(buffer);
}

TEST(a_held_write_sees_its_memory_when_it_runs) {
  cl_mem buffer = counting_buffer(1);
  cl_event start = MAKE(clCreateUserEvent, context);
  int value = 1;
  OK(clEnqueueWriteBuffer(queue, buffer, false, 0, sizeof value, &value, 1, &start, NULL));
  value = 2;
  OK(clSetUserEventStatus(start, CL_COMPLETE));
  EQUAL(int_at(buffer, 0), 2);
  RELEASE(buffer, start);
}

TEST(a_write_sees_what_an_earlier_read_left_in_its_memory) {
  cl_mem from = counting_buffer(4), to = counting_buffer(1);
  int through = -1;
  OK(clEnqueueReadBuffer(queue, from, false, 12, sizeof through, &through, NO_EVENTS));
  OK(clEnqueueWriteBuffer(queue, to, false, 0, sizeof through, &through, NO_EVENTS));
  EQUAL(int_at(to, 0), 3);
  RELEASE(from, to);
}

typedef struct {
  size_t origin[3], row, slice;
} Box;

// Anywhere within its rows and slices.
static Box moved_at_random(Box box, const size_t* region) {
  box.origin[0] = random_below(box.row - region[0] + 1);
  box.origin[1] = random_below(box.slice / box.row - region[1] + 1);
  box.origin[2] = random_below(4);
  return box;
}

static Box random_box(const size_t* region) {
  size_t row = region[0] + random_below(6);
  return moved_at_random((Box){.row = row, .slice = row * (region[1] + random_below(3))}, region);
}

static size_t byte_of(Box box, const size_t* region, size_t index) {
  size_t x = index % region[0], y = index / region[0] % region[1],
         z = index / region[0] / region[1];
  return box.origin[0] + x + (box.origin[1] + y) * box.row + (box.origin[2] + z) * box.slice;
}

static void copy_box(const unsigned char* from, Box a, unsigned char* to, Box b,
                     const size_t* region) {
  for (size_t i = 0; i < region[0] * region[1] * region[2]; i++) {
    to[byte_of(b, region, i)] = from[byte_of(a, region, i)];
  }
}

static bool boxes_meet(Box a, Box b, const size_t* region) {
  size_t count = region[0] * region[1] * region[2];
  for (size_t i = 0; i < count * count; i++) {
    if (byte_of(a, region, i / count) == byte_of(b, region, i % count)) return true;
  }
  return false;
}

TEST(random_rectangles_match_a_model) {
  enum { SIZE = 512 };
  unsigned char *model = random_bytes(SIZE), *host = random_bytes(SIZE), expected[SIZE];
  cl_mem buffer = MAKE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, SIZE, model);
  int overlaps = 0;
  for (int round = 0; round < 60; round++) {
    size_t region[] = {1 + random_below(5), 1 + random_below(3), 1 + random_below(3)};
    Box a = random_box(region), b = random_box(region), moved = moved_at_random(a, region);
    OK(clEnqueueWriteBufferRect(queue, buffer, false, a.origin, b.origin, region, a.row, a.slice,
                                b.row, b.slice, host, NO_EVENTS));
    copy_box(host, b, model, a, region);

    bool meet = boxes_meet(a, moved, region);
    overlaps += meet;
    EQUAL(clEnqueueCopyBufferRect(queue, buffer, buffer, a.origin, moved.origin, region, a.row,
                                  a.slice, a.row, a.slice, NO_EVENTS),
          meet ? CL_MEM_COPY_OVERLAP : CL_SUCCESS);
    if (!meet) copy_box(model, a, model, moved, region);

    memcpy(expected, host, SIZE);
    copy_box(model, b, expected, a, region);
    OK(clEnqueueReadBufferRect(queue, buffer, true, b.origin, a.origin, region, b.row, b.slice,
                               a.row, a.slice, host, NO_EVENTS));
    EQUAL(memcmp(host, expected, SIZE), 0);
  }
  CHECK(overlaps > 0 && overlaps < 60);
  expect_contents(buffer, model, SIZE);
  RELEASE(buffer);
  free(model);
  free(host);
}

TEST(a_large_rectangle_is_cut_between_rows) {
  size_t region[] = {4000, 2200, 1}, pitch = 4096, size = pitch * region[1];
  unsigned char *data = random_bytes(size), *wanted = calloc(size, 1);
  cl_mem buffer = MAKE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, size, wanted);
  OK(clEnqueueWriteBufferRect(queue, buffer, true, SIZES(7, 0, 0), SIZES(0, 0, 0), region, pitch, 0,
                              0, 0, data, NO_EVENTS));
  for (size_t y = 0; y < region[1]; y++)
    memcpy(wanted + 7 + y * pitch, data + y * region[0], region[0]);
  expect_contents(buffer, wanted, size);
  RELEASE(buffer);
  free(data);
  free(wanted);
}

TEST(sub_buffers_fills_and_copies) {
  size_t alignment = INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
  size_t skipped = alignment / sizeof(int);
  cl_mem whole = counting_buffer(2 * skipped);
  cl_buffer_region region = {alignment, 16};
  cl_mem part = MAKE(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  EQUAL(INFO(cl_mem, clGetMemObjectInfo, part, CL_MEM_ASSOCIATED_MEMOBJECT), whole);
  EQUAL(INFO(size_t, clGetMemObjectInfo, part, CL_MEM_OFFSET), alignment);
  int pattern = -5;
  OK(clEnqueueFillBuffer(queue, part, &pattern, sizeof pattern, 4, 4, NO_EVENTS));
  OK(clEnqueueCopyBuffer(queue, whole, part, 8, 8, 4, NO_EVENTS));
  EQUAL(int_at(whole, skipped + 1), -5);
  EQUAL(clEnqueueCopyBuffer(queue, whole, part, alignment + 4, 0, 8, NO_EVENTS),
        CL_MEM_COPY_OVERLAP);
  REFUSED(CL_INVALID_MEM_OBJECT, clCreateSubBuffer, part, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  region.origin = 1;
  REFUSED(CL_MISALIGNED_SUB_BUFFER_OFFSET, clCreateSubBuffer, whole, 0,
          CL_BUFFER_CREATE_TYPE_REGION, &region);
  RELEASE(whole);
  EQUAL(int_at(part, 0), skipped);
  EQUAL(int_at(part, 2), 2);
  RELEASE(part);
}

TEST(a_host_pointer_is_where_its_buffer_maps) {
  int numbers[] = {1, 2, 3, 0};
  cl_mem buffer = MAKE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, sizeof numbers, numbers);
  // Its first use still sees this.
  numbers[3] = 4;
  cl_kernel kernel = adder(buffer, 10);
  OK(launch(queue, kernel, 4, NULL, NULL));
  int* mapped =
      MAKE(clEnqueueMapBuffer, queue, buffer, true, CL_MAP_READ | CL_MAP_WRITE, 8, 8, NO_EVENTS);
  EQUAL(mapped, numbers + 2);
  EQUAL(numbers[3], 14);
  EQUAL(INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 1);
  mapped[0] = 99;
  EQUAL(clEnqueueUnmapMemObject(queue, buffer, numbers, NO_EVENTS), CL_INVALID_VALUE);
  OK(clEnqueueUnmapMemObject(queue, buffer, mapped, NO_EVENTS));
  EQUAL(int_at(buffer, 2), 99);
  EQUAL(int_at(buffer, 1), 12);
  RELEASE(kernel, buffer);
}

TEST(host_memory_can_be_freed_after_an_unmap_and_a_release) {
  int* number = calloc(1, sizeof *number);
  cl_mem source = MAKE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, sizeof *number, number);
  cl_mem target = counting_buffer(1);
  *(int*)MAKE(clEnqueueMapBuffer, queue, source, true, CL_MAP_WRITE_INVALIDATE_REGION, 0, 4,
              NO_EVENTS) = 8;
  OK(clEnqueueUnmapMemObject(queue, source, number, NO_EVENTS));
  OK(clEnqueueCopyBuffer(queue, source, target, 0, 0, 4, NO_EVENTS));
  RELEASE(source);
  free(number);
  EQUAL(int_at(target, 0), 8);
  RELEASE(target);
}

TEST(bad_buffers_and_transfers_are_refused) {
  char data[16];
  size_t most = INFO(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, 0, 0, NULL);
  REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, 0, most + 1, NULL);
  REFUSED(CL_INVALID_HOST_PTR, clCreateBuffer, context, 0, 4, data);
  REFUSED(CL_INVALID_HOST_PTR, clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, 4, NULL);
  REFUSED(CL_INVALID_VALUE, clCreateBuffer, context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, NULL);
  cl_mem buffer = MAKE(clCreateBuffer, context, CL_MEM_READ_ONLY | CL_MEM_HOST_READ_ONLY, 16, NULL);
  EQUAL(clEnqueueReadBuffer(queue, buffer, true, 1, 16, data, NO_EVENTS), CL_INVALID_VALUE);
  EQUAL(clEnqueueReadBuffer(queue, buffer, true, SIZE_MAX, 2, data, NO_EVENTS), CL_INVALID_VALUE);
  EQUAL(clEnqueueReadBuffer(queue, buffer, true, 0, 4, NULL, NO_EVENTS), CL_INVALID_VALUE);
  EQUAL(clEnqueueReadBuffer(queue, buffer, true, 0, 4, data, 1, NULL, NULL),
        CL_INVALID_EVENT_WAIT_LIST);
  EQUAL(clEnqueueReadBuffer(queue, NULL, true, 0, 4, data, NO_EVENTS), CL_INVALID_MEM_OBJECT);
  EQUAL(clEnqueueWriteBuffer(queue, buffer, true, 0, 4, data, NO_EVENTS), CL_INVALID_OPERATION);
  EQUAL(clEnqueueFillBuffer(queue, buffer, data, 3, 0, 12, NO_EVENTS), CL_INVALID_VALUE);
  EQUAL(clEnqueueReadBufferRect(queue, buffer, true, SIZES(0, SIZE_MAX / 2, 0), SIZES(0, 0, 0),
                                SIZES(4, 1, 1), 0, 0, 0, 0, data, NO_EVENTS),
        CL_INVALID_VALUE);
  REFUSED(CL_INVALID_OPERATION, clEnqueueMapBuffer, queue, buffer, true, CL_MAP_WRITE, 0, 4,
          NO_EVENTS);
  cl_buffer_region all = {0, 16};
  REFUSED(CL_INVALID_VALUE, clCreateSubBuffer, buffer, CL_MEM_READ_WRITE,
          CL_BUFFER_CREATE_TYPE_REGION, &all);
  RELEASE(buffer);
}

static void append_1(cl_mem gone, void* digits) {
  *(atomic_int*)digits = *(atomic_int*)digits * 10 + 1;
}

static void append_2(cl_mem gone, void* digits) {
  *(atomic_int*)digits = *(atomic_int*)digits * 10 + 2;
}

TEST(a_released_buffer_lasts_until_its_commands_end) {
  atomic_int digits = 0;
  cl_mem buffer = counting_buffer(4);
  OK(clSetMemObjectDestructorCallback(buffer, append_1, &digits));
  OK(clSetMemObjectDestructorCallback(buffer, append_2, &digits));
  cl_kernel kernel = adder(buffer, 1);
  cl_event start = MAKE(clCreateUserEvent, context);
  int last = 0;
  OK(launch(queue, kernel, 4, start, NULL));
  OK(clEnqueueReadBuffer(queue, buffer, false, 12, sizeof last, &last, NO_EVENTS));
  RELEASE(kernel, buffer);
  EQUAL(digits, 0);
  OK(clSetUserEventStatus(start, CL_COMPLETE));
  OK(clFinish(queue));
  EQUAL(last, 4);
  UNTIL(digits > 10);
  EQUAL(digits, 21);
  RELEASE(start);
}
