// An OpenCL device for the host programs. The few OpenCL functions are declared here, so that no
// headers need to be installed.
#include <stdint.h>

#include "support.h"

typedef void* Handle;
int clGetPlatformIDs(unsigned, Handle*, unsigned*);
int clGetDeviceIDs(Handle, uint64_t, unsigned, Handle*, unsigned*);
Handle clCreateContext(void*, unsigned, Handle*, void*, void*, int*);
Handle clCreateCommandQueue(Handle, Handle, uint64_t, int*);
Handle clCreateProgramWithSource(Handle, unsigned, char**, size_t*, int*);
int clBuildProgram(Handle, unsigned, Handle*, const char*, void*, void*);
Handle clCreateKernel(Handle, const char*, int*);
Handle clCreateBuffer(Handle, uint64_t, size_t, void*, int*);
int clSetKernelArg(Handle, unsigned, size_t, const void*);
int clEnqueueNDRangeKernel(Handle, Handle, unsigned, size_t*, const size_t*, size_t*, unsigned,
                           Handle*, Handle*);
int clFinish(Handle);
typedef int Transfer(Handle, Handle, unsigned, size_t, size_t, void*, unsigned, Handle*, Handle*);
Transfer clEnqueueWriteBuffer, clEnqueueReadBuffer;

#define CL(call)                                                 \
  do {                                                           \
    int status = call;                                           \
    require(status == 0, "OpenCL status %d: %s", status, #call); \
  } while (0)

typedef struct {
  Handle context, queue;
} Device;

// The first of the type "cpu" or "gpu", with a queue that does no profiling.
Device open_device(const char* type);

Handle create_buffer(Device, size_t bytes);

Handle build_program(Device, char* source);
