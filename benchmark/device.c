#include "device.h"

#include <string.h>

enum { CPU = 2, GPU = 4, READ_WRITE = 1 };

Device open_device(const char* type) {
  Handle platforms[16], device = NULL;
  unsigned count;
  CL(clGetPlatformIDs(16, platforms, &count));
  for (unsigned i = 0; i < count && !device; i++) {
    clGetDeviceIDs(platforms[i], strcmp(type, "gpu") == 0 ? GPU : CPU, 1, &device, NULL);
  }
  require(device, "there is no OpenCL device of type %s", type);
  Handle context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  return (Device){context, clCreateCommandQueue(context, device, 0, NULL)};
}

Handle create_buffer(Device device, size_t bytes) {
  return clCreateBuffer(device.context, READ_WRITE, bytes, NULL, NULL);
}

Handle build_program(Device device, char* source) {
  Handle program = clCreateProgramWithSource(device.context, 1, &source, NULL, NULL);
  CL(clBuildProgram(program, 0, NULL, "", NULL, NULL));
  return program;
}
