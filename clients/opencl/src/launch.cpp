// Launches kernels. All that can be checked is checked here, so that an error comes from the call
// that caused it.
#include <algorithm>

#include "command.h"
#include "kernel.h"
#include "sampler.h"

namespace clserve {
namespace {

using Sizes = std::span<const size_t>;

// The object that an argument was set to, unless the program has released it since.
template <typename T, typename Handle>
T& still_live(const Argument& argument) {
  T& object = T::from(static_cast<Handle>(argument.handle), CL_INVALID_KERNEL_ARGS);
  require(object.id == argument.id, CL_INVALID_KERNEL_ARGS);
  return object;
}

void use_arguments(Command& command, const Kernel& kernel) {
  for (const Argument& argument : kernel.arguments) {
    require(!argument.fields.empty(), CL_INVALID_KERNEL_ARGS);
    if (argument.kind == Argument::Kind::kSampler) {
      command.keep(still_live<Sampler, cl_sampler>(argument));
    } else if (argument.handle) {
      command.use(still_live<Memory, cl_mem>(argument).handle());
    }
  }
}

void check_range(const Device& device, Sizes global, const size_t* offset) {
  size_t largest = device.number(CL_DEVICE_ADDRESS_BITS) == 32 ? UINT32_MAX : INT64_MAX;
  for (size_t i = 0; i < global.size(); i++) {
    require(global[i] <= largest, CL_INVALID_GLOBAL_WORK_SIZE);
    require(!offset || offset[i] <= largest - global[i], CL_INVALID_GLOBAL_OFFSET);
  }
}

void check_work_group(const Kernel& kernel, Sizes global, const size_t* local) {
  const Device& device = kernel.context->device;
  Triple group{};
  if (local) {
    group.fill(1);
    // Not the kernel's own limit, which some drivers report too low.
    size_t room = device.number(CL_DEVICE_MAX_WORK_GROUP_SIZE);
    for (size_t i = 0; i < global.size(); i++) {
      require(local[i] > 0 && local[i] <= room && global[i] % local[i] == 0,
              CL_INVALID_WORK_GROUP_SIZE);
      require(local[i] <= device.number(CL_DEVICE_MAX_WORK_ITEM_SIZES, i),
              CL_INVALID_WORK_ITEM_SIZE);
      room /= group[i] = local[i];
    }
  }
  require(kernel.required_local_size == Triple{} || kernel.required_local_size == group,
          CL_INVALID_WORK_GROUP_SIZE);
  require(kernel.local_bytes() <= device.number(CL_DEVICE_LOCAL_MEM_SIZE), CL_OUT_OF_RESOURCES);
}

// As a JSON array, or "" if there are none.
std::string unsent_arguments(Kernel& kernel) {
  std::string list;
  for (Argument& argument : kernel.arguments) {
    if (std::exchange(argument.is_sent, true) && !kernel.sends_all_arguments) continue;
    list.append(list.empty() ? "[{" : ",{").append(argument.fields) += '}';
  }
  return list.empty() ? list : list + ']';
}

void launch(Command& command, cl_kernel handle, cl_uint dimensions, const size_t* offset,
            const size_t* global_size, const size_t* local) {
  Kernel& kernel = Kernel::from(handle);
  command.keep(kernel);
  require(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION);
  use_arguments(command, kernel);
  // Since OpenCL 2.1, an empty range is a command that does nothing.
  if (!global_size || std::count(global_size, global_size + dimensions, 0) > 0) return;
  Sizes global(global_size, dimensions);
  check_range(kernel.context->device, global, offset);
  if (!local && kernel.required_local_size != Triple{}) local = kernel.required_local_size.data();
  check_work_group(kernel, global, local);

  Fields fields("launch");
  fields.number("kernel", kernel.id).numbers("global", global);
  if (local) fields.numbers("local", {local, dimensions});
  if (offset) fields.numbers("offset", {offset, dimensions});
  kernel.sends_all_arguments |= !command.joins_stream_at_once();
  if (std::string list = unsent_arguments(kernel); !list.empty()) fields.json("args", list);
  command.add(std::move(fields));
}

void launch_task(Command& command, cl_kernel kernel) {
  const size_t one = 1;
  launch(command, kernel, 1, nullptr, &one, &one);
}

}  // namespace

void add_launch_entries(cl_icd_dispatch& table) {
  table.clEnqueueNDRangeKernel = enqueue<CL_COMMAND_NDRANGE_KERNEL, launch>;
  table.clEnqueueTask = enqueue<CL_COMMAND_TASK, launch_task>;
}

}  // namespace clserve
