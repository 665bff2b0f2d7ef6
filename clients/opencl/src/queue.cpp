#include "queue.h"

namespace clserve {
namespace {

cl_command_queue new_queue(cl_context handle, cl_device_id device, cl_command_queue_properties bits,
                           const std::vector<cl_queue_properties>& list) {
  constexpr cl_command_queue_properties on_host =
      CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;
  constexpr cl_command_queue_properties on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
  Context& context = Context::from(handle);
  context.device.require_only(1, &device);
  require(!(bits & ~(on_host | on_device)), CL_INVALID_VALUE);
  require(!(bits & on_device), CL_INVALID_QUEUE_PROPERTIES);
  return Queue::create(context, bits, list)->retained_handle();
}

cl_command_queue create_queue(cl_context context, cl_device_id device,
                              cl_command_queue_properties bits) {
  return new_queue(context, device, bits, {});
}

cl_command_queue create_queue_with_properties(cl_context context, cl_device_id device,
                                              const cl_queue_properties* given) {
  auto list = property_list(given, CL_INVALID_VALUE);
  cl_command_queue_properties bits = 0;
  for (size_t i = 0; i + 1 < list.size(); i += 2) {
    require(list[i] != CL_QUEUE_SIZE, CL_INVALID_QUEUE_PROPERTIES);
    require(list[i] == CL_QUEUE_PROPERTIES, CL_INVALID_VALUE);
    bits = list[i + 1];
  }
  return new_queue(context, device, bits, list);
}

void release_queue(cl_command_queue handle) {
  Ref queue(Queue::from(handle));
  Queue::release(handle);
  if (queue->unfinished_commands == 0) return;
  // Programs release their last queue and exit, and expect its commands to have run.
  if (queue->program_references() == 0) queue->context->stream->drain();
  queue->context->stream->flush();
}

Info queue_info(cl_command_queue handle, cl_command_queue_info query) {
  Queue& queue = Queue::from(handle);
  switch (query) {
    case CL_QUEUE_CONTEXT:
      return Info::of(queue.context->handle());
    case CL_QUEUE_DEVICE:
      return Info::of(queue.context->device.handle());
    case CL_QUEUE_REFERENCE_COUNT:
      return Info::of(queue.references());
    case CL_QUEUE_PROPERTIES:
      return Info::of(queue.properties);
    case CL_QUEUE_PROPERTIES_ARRAY:
      return Info::list(queue.given_properties);
    case CL_QUEUE_DEVICE_DEFAULT:
      return Info::of<cl_command_queue>(nullptr);
    case CL_QUEUE_SIZE:
      throw Error{CL_INVALID_COMMAND_QUEUE};
  }
  throw Error{CL_INVALID_VALUE};
}

void flush_queue(cl_command_queue handle) {
  Context& context = *Queue::from(handle).context;
  context.require_not_lost();
  context.stream->flush();
}

}  // namespace

void add_queue_entries(cl_icd_dispatch& table) {
  table.clCreateCommandQueue = entry<create_queue>;
  table.clCreateCommandQueueWithProperties = entry<create_queue_with_properties>;
  table.clRetainCommandQueue = entry<Queue::retain>;
  table.clReleaseCommandQueue = entry<release_queue>;
  table.clGetCommandQueueInfo = entry<queue_info>;
  table.clFlush = entry<flush_queue>;
}

}  // namespace clserve
