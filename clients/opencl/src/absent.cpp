// The entry points of features that the driver reports as absent.
#include <algorithm>
#include <array>
#include <tuple>

#include "entry.h"

namespace clserve {
namespace {

// Makes the entry point fail with this status, whatever it is given.
template <cl_int status, typename Result, typename... Args>
void refuse(Result (*&slot)(Args...)) {
  slot = []([[maybe_unused]] Args... args) -> Result {
    if constexpr (std::is_pointer_v<Result>) {
      cl_int* status_out = std::get<sizeof...(Args) - 1>(std::tie(args...));
      if (status_out) *status_out = status;
      return nullptr;
    } else {
      return status;
    }
  };
}

template <cl_int status, typename... Slots>
void refuse_all(Slots&... slots) {
  (refuse<status>(slots), ...);
}

cl_int invalid_operation() { return CL_INVALID_OPERATION; }

}  // namespace

void add_absent_entries(cl_icd_dispatch& table) {
  // This stays in the slots that have no type on Linux, which are Direct3D's.
  std::array<cl_int (*)(), sizeof table / sizeof(void*)> slots;
  slots.fill(invalid_operation);
  std::memcpy(&table, slots.data(), sizeof table);

  refuse_all<CL_INVALID_OPERATION>(
      table.clCreateEventFromEGLSyncKHR, table.clCreateFromEGLImageKHR, table.clCreatePipe,
      table.clCreateProgramWithIL, table.clEnqueueAcquireEGLObjectsKHR, table.clEnqueueNativeKernel,
      table.clEnqueueReleaseEGLObjectsKHR, table.clEnqueueSVMFree, table.clEnqueueSVMMap,
      table.clEnqueueSVMMemFill, table.clEnqueueSVMMemcpy, table.clEnqueueSVMMigrateMem,
      table.clEnqueueSVMUnmap, table.clGetDeviceAndHostTimer, table.clGetGLContextInfoKHR,
      table.clGetHostTimer, table.clGetKernelSubGroupInfo, table.clGetKernelSubGroupInfoKHR,
      table.clSetCommandQueueProperty, table.clSetDefaultDeviceCommandQueue,
      table.clSetKernelArgSVMPointer, table.clSetKernelExecInfo, table.clSetProgramReleaseCallback,
      table.clSetProgramSpecializationConstant);
  // No memory object is a pipe.
  refuse_all<CL_INVALID_MEM_OBJECT>(table.clGetPipeInfo);
  // No context is made from an OpenGL context.
  refuse_all<CL_INVALID_CONTEXT>(table.clCreateEventFromGLsyncKHR, table.clCreateFromGLBuffer,
                                 table.clCreateFromGLRenderbuffer, table.clCreateFromGLTexture,
                                 table.clCreateFromGLTexture2D, table.clCreateFromGLTexture3D,
                                 table.clEnqueueAcquireGLObjects, table.clEnqueueReleaseGLObjects);
  refuse_all<CL_INVALID_GL_OBJECT>(table.clGetGLObjectInfo, table.clGetGLTextureInfo);
  // The device offers no way to partition it, and no built-in kernel.
  refuse_all<CL_INVALID_VALUE>(table.clCreateSubDevices, table.clCreateSubDevicesEXT,
                               table.clCreateProgramWithBuiltInKernels);
  table.clSVMAlloc = [](cl_context, cl_svm_mem_flags, size_t, cl_uint) -> void* { return nullptr; };
  table.clSVMFree = [](cl_context, void*) {};
}

}  // namespace clserve
