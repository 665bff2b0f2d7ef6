// An OpenCL layer that refuses large buffers as Intel's drivers do when their device is full.
#include <stddef.h>
#include <string.h>

enum { CREATE_BUFFER = 14, MAX_ENTRIES = 256, OUT_OF_RESOURCES = -5, LAYER_API_VERSION = 100 };

static void* table[MAX_ENTRIES];
static void* (*next)(void*, size_t, size_t, void*, int*);

static void* create_buffer(void* context, size_t flags, size_t bytes, void* host, int* status) {
  if (bytes < 1 << 20) return next(context, flags, bytes, host, status);
  *status = OUT_OF_RESOURCES;
  return NULL;
}

int clGetLayerInfo(unsigned name, size_t size, unsigned* value, size_t* size_returned) {
  if (value) *value = LAYER_API_VERSION;
  if (size_returned) *size_returned = sizeof *value;
  return 0;
}

int clInitLayer(unsigned count, void** below, unsigned* count_returned, void*** returned) {
  memcpy(table, below, count * sizeof *table);
  next = below[CREATE_BUFFER];
  table[CREATE_BUFFER] = create_buffer;
  *count_returned = count;
  *returned = table;
  return 0;
}
