#include "support.h"

static const cl_image_format BYTES = {CL_RGBA, CL_UNSIGNED_INT8};
static const size_t ZERO[3];

// An image that is 5 pixels wide, and the region of all of it.
static const struct {
  cl_image_desc description;
  size_t size[3];
} SHAPES[] = {
    {{CL_MEM_OBJECT_IMAGE1D, 5}, {5, 1, 1}},
    {{CL_MEM_OBJECT_IMAGE1D_ARRAY, 5, .image_array_size = 3}, {5, 3, 1}},
    {{CL_MEM_OBJECT_IMAGE2D, 5, 3}, {5, 3, 1}},
    {{CL_MEM_OBJECT_IMAGE2D_ARRAY, 5, 3, .image_array_size = 2}, {5, 3, 2}},
    {{CL_MEM_OBJECT_IMAGE3D, 5, 3, 2}, {5, 3, 2}},
};

static cl_uint pixel_at(cl_mem image, const size_t* position) {
  cl_uint pixel;
  OK(clEnqueueReadImage(queue, image, true, position, SIZES(1, 1, 1), 0, 0, &pixel, NO_EVENTS));
  return pixel;
}

TEST(every_type_of_image_is_written_filled_copied_and_mapped) {
  for (size_t i = 0; i < sizeof SHAPES / sizeof *SHAPES; i++) {
    const size_t *size = SHAPES[i].size, *one = SIZES(1, 1, 1);
    const size_t last[] = {4, size[1] - 1, size[2] - 1};
    cl_uint host[2][4][8];
    for (size_t n = 0; n < 64; n++) host[n / 32][n / 8 % 4][n % 8] = 1000 + n;
    cl_image_desc pitched = SHAPES[i].description;
    bool rows_are_layers = pitched.image_type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    pitched.image_row_pitch = sizeof **host;
    pitched.image_slice_pitch = rows_are_layers ? sizeof **host : size[2] > 1 ? sizeof *host : 0;
    cl_mem image = MAKE(clCreateImage, context, CL_MEM_USE_HOST_PTR, &BYTES, &pitched, host);
    cl_mem copy = MAKE(clCreateImage, context, 0, &BYTES, &SHAPES[i].description, NULL);
    EQUAL(INFO(size_t, clGetImageInfo, image, CL_IMAGE_ARRAY_SIZE), pitched.image_array_size);
    EQUAL(INFO(size_t, clGetImageInfo, image, CL_IMAGE_HEIGHT), pitched.image_height);

    OK(clEnqueueCopyImage(queue, image, copy, ZERO, ZERO, size, NO_EVENTS));
    EQUAL(pixel_at(copy, last), host[last[2]][last[1]][4]);

    OK(clEnqueueFillImage(queue, image, (cl_uint[]){1, 2, 3, 4}, last, one, NO_EVENTS));
    size_t row, slice;
    cl_uint* mapped = MAKE(clEnqueueMapImage, queue, image, true, CL_MAP_WRITE, last, one, &row,
                           &slice, NO_EVENTS);
    EQUAL(mapped, &host[last[2]][last[1]][4]);
    EQUAL(*mapped, 0x04030201);
    EQUAL(row, pitched.image_row_pitch);
    EQUAL(slice, pitched.image_slice_pitch);
    *mapped = 77;
    OK(clEnqueueUnmapMemObject(queue, image, mapped, NO_EVENTS));
    EQUAL(pixel_at(image, last), 77);

    OK(clEnqueueWriteImage(queue, copy, false, ZERO, size, row, slice, host, NO_EVENTS));
    cl_mem buffer = counting_buffer(31);
    OK(clEnqueueCopyImageToBuffer(queue, copy, buffer, ZERO, size, 4, NO_EVENTS));
    EQUAL(int_at(buffer, size[0] * size[1] * size[2]), 77);
    OK(clEnqueueCopyBufferToImage(queue, buffer, copy, 8, last, one, NO_EVENTS));
    EQUAL(pixel_at(copy, last), 1001);
    RELEASE(image, copy, buffer);
  }
}

TEST(an_image_of_a_buffer_shares_its_data) {
  cl_mem buffer = counting_buffer(8);
  cl_image_desc description = {CL_MEM_OBJECT_IMAGE1D_BUFFER, 8, .buffer = buffer};
  cl_mem image = MAKE(clCreateImage, context, 0, &BYTES, &description, NULL);
  EQUAL(INFO(cl_mem, clGetImageInfo, image, CL_IMAGE_BUFFER), buffer);
  EQUAL(pixel_at(image, SIZES(6, 0, 0)), 6);
  RELEASE(buffer, image);
}

TEST(a_kernel_samples_an_image) {
  float pixels[2][4] = {{2}, {4}};
  cl_image_format floats = {CL_RGBA, CL_FLOAT};
  cl_mem image = MAKE(clCreateImage2D, context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &floats, 2,
                      1, 0, pixels);
  cl_sampler sampler =
      MAKE(clCreateSampler, context, false, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR);
  EQUAL(INFO(cl_filter_mode, clGetSamplerInfo, sampler, CL_SAMPLER_FILTER_MODE), CL_FILTER_LINEAR);
  cl_mem out = counting_buffer(4);
  cl_kernel kernel = kernel_named("sample");
  EQUAL(clSetKernelArg(kernel, 0, sizeof out, &out), CL_INVALID_MEM_OBJECT);
  EQUAL(clSetKernelArg(kernel, 1, sizeof out, &out), CL_INVALID_SAMPLER);
  SET(kernel, 0, image);
  SET(kernel, 1, sampler);
  SET(kernel, 2, out);
  OK(clEnqueueTask(queue, kernel, NO_EVENTS));
  float red;
  OK(clEnqueueReadBuffer(queue, out, true, 0, sizeof red, &red, NO_EVENTS));
  CHECK(red == 3);
  RELEASE(kernel, image, sampler, out);
}

TEST(bad_images_are_refused) {
  cl_image_desc flat = {CL_MEM_OBJECT_IMAGE2D, 4, 4}, wide = {CL_MEM_OBJECT_IMAGE2D, 1 << 30, 1};
  cl_image_format unpacked = {CL_RGB, CL_FLOAT}, floats = {CL_RGBA, CL_FLOAT};
  REFUSED(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, clCreateImage, context, 0, &unpacked, &flat, NULL);
  REFUSED(CL_INVALID_IMAGE_DESCRIPTOR, clCreateImage, context, 0, &BYTES, NULL, NULL);
  REFUSED(CL_INVALID_IMAGE_SIZE, clCreateImage, context, 0, &BYTES, &wide, NULL);
  REFUSED(CL_INVALID_VALUE, clCreateSampler, context, false, 1, CL_FILTER_LINEAR);
  cl_mem image = MAKE(clCreateImage, context, 0, &BYTES, &flat, NULL);
  cl_mem other = MAKE(clCreateImage, context, 0, &floats, &flat, NULL);
  const size_t* two = SIZES(2, 2, 1);
  char data[64];
  EQUAL(clEnqueueReadImage(queue, image, true, SIZES(3, 0, 0), two, 0, 0, data, NO_EVENTS),
        CL_INVALID_VALUE);
  EQUAL(clEnqueueReadImage(queue, image, true, ZERO, two, 7, 0, data, NO_EVENTS), CL_INVALID_VALUE);
  EQUAL(clEnqueueReadBuffer(queue, image, true, 0, 4, data, NO_EVENTS), CL_INVALID_MEM_OBJECT);
  EQUAL(clEnqueueCopyImage(queue, image, other, ZERO, ZERO, two, NO_EVENTS),
        CL_IMAGE_FORMAT_MISMATCH);
  EQUAL(clEnqueueCopyImage(queue, image, image, ZERO, SIZES(1, 1, 0), two, NO_EVENTS),
        CL_MEM_COPY_OVERLAP);
  RELEASE(image, other);
}
