#include "kernel.h"

#include <algorithm>

#include "memory.h"
#include "sampler.h"

namespace clserve {
namespace {

Argument::Kind kind_named(const std::string& name) {
  if (name == "buffer") return Argument::Kind::kBuffer;
  if (name == "image") return Argument::Kind::kImage;
  if (name == "sampler") return Argument::Kind::kSampler;
  return name == "local" ? Argument::Kind::kLocal : Argument::Kind::kValue;
}

cl_kernel create_kernel(cl_program handle, const char* name) {
  Program& program = Program::from(handle);
  program.require_executable();
  require(name, CL_INVALID_VALUE);
  auto found = std::find_if(program.kernels.begin(), program.kernels.end(),
                            [&](const Json& kernel) { return kernel["name"].text() == name; });
  require(found != program.kernels.end(), CL_INVALID_KERNEL_NAME);
  return Kernel::create(program, *found)->retained_handle();
}

void create_all_kernels(cl_program handle, cl_uint capacity, cl_kernel* out, cl_uint* count) {
  Program& program = Program::from(handle);
  program.require_executable();
  require(!out || capacity >= program.kernels.size(), CL_INVALID_VALUE);
  for (size_t i = 0; out && i < program.kernels.size(); i++) {
    out[i] = Kernel::create(program, program.kernels[i])->retained_handle();
  }
  if (count) *count = program.kernels.size();
}

cl_kernel clone_kernel(cl_kernel handle) {
  const Kernel& original = Kernel::from(handle);
  Ref clone = Kernel::create(*original.program, original.description);
  clone->arguments = original.arguments;
  for (Argument& argument : clone->arguments) argument.is_sent = false;
  return clone->retained_handle();
}

// The value may lie at any address.
template <typename Handle>
Handle handle_in(size_t size, const void* value) {
  require(size == sizeof(Handle), CL_INVALID_ARG_SIZE);
  Handle handle = nullptr;
  if (value) std::memcpy(&handle, value, sizeof(Handle));
  return handle;
}

void check_image_argument(const Memory& memory, const Json& parameter) {
  static constexpr std::pair<std::string_view, cl_mem_object_type> kTypes[] = {
      {"image1d_t", CL_MEM_OBJECT_IMAGE1D},
      {"image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY},
      {"image1d_buffer_t", CL_MEM_OBJECT_IMAGE1D_BUFFER},
      {"image2d_t", CL_MEM_OBJECT_IMAGE2D},
      {"image2d_array_t", CL_MEM_OBJECT_IMAGE2D_ARRAY},
      {"image3d_t", CL_MEM_OBJECT_IMAGE3D}};
  require(memory.image.has_value(), CL_INVALID_MEM_OBJECT);
  std::string declared = parameter["typeName"].text();
  for (const auto& [name, type] : kTypes) {
    require(declared != name || memory.image->type == type, CL_INVALID_MEM_OBJECT);
  }
  int64_t access = parameter["accessQualifier"].number();
  require(!(access == CL_KERNEL_ARG_ACCESS_READ_ONLY && (memory.flags & CL_MEM_WRITE_ONLY)) &&
              !(access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY && (memory.flags & CL_MEM_READ_ONLY)),
          CL_INVALID_ARG_VALUE);
}

template <typename T>
void refer_to(T& object, const Kernel& kernel, cl_int invalid, Argument& argument) {
  require(&*object.context == &*kernel.context, invalid);
  argument.handle = object.handle();
  argument.id = object.id;
}

void set_argument(cl_kernel handle, cl_uint index, size_t size, const void* value) {
  Kernel& kernel = Kernel::from(handle);
  require(index < kernel.arguments.size(), CL_INVALID_ARG_INDEX);
  Argument& before = kernel.arguments[index];
  Argument argument = {before.kind, before.value_bytes};
  Fields fields;
  fields.number("index", index);
  switch (argument.kind) {
    case Argument::Kind::kBuffer:
      if (cl_mem given = handle_in<cl_mem>(size, value)) {
        Memory& buffer = Memory::from(given);
        require(!buffer.image, CL_INVALID_MEM_OBJECT);
        refer_to(buffer, kernel, CL_INVALID_MEM_OBJECT, argument);
      }
      fields.number("memory", argument.id);
      break;
    case Argument::Kind::kImage: {
      require(value, CL_INVALID_ARG_VALUE);
      Memory& image = Memory::from(handle_in<cl_mem>(size, value));
      check_image_argument(image, kernel.description["args"].at(index));
      refer_to(image, kernel, CL_INVALID_MEM_OBJECT, argument);
      fields.number("memory", argument.id);
      break;
    }
    case Argument::Kind::kSampler:
      require(value, CL_INVALID_ARG_VALUE);
      refer_to(Sampler::from(handle_in<cl_sampler>(size, value)), kernel, CL_INVALID_SAMPLER,
               argument);
      fields.number("sampler", argument.id);
      break;
    case Argument::Kind::kLocal:
      require(!value, CL_INVALID_ARG_VALUE);
      require(size > 0 && size <= UINT32_MAX, CL_INVALID_ARG_SIZE);
      fields.number("local", argument.local_bytes = size);
      break;
    case Argument::Kind::kValue:
      require(value, CL_INVALID_ARG_VALUE);
      require(argument.value_bytes
                  ? size == argument.value_bytes
                  : size > 0 && size <= kernel.context->device.number(CL_DEVICE_MAX_PARAMETER_SIZE),
              CL_INVALID_ARG_SIZE);
      fields.hex("value", value, size);
  }
  argument.fields = fields.text();
  if (argument.fields != before.fields) before = std::move(argument);
}

Info kernel_info(cl_kernel handle, cl_kernel_info query) {
  Kernel& kernel = Kernel::from(handle);
  switch (query) {
    case CL_KERNEL_FUNCTION_NAME:
      return Info::text(kernel.description["name"].text());
    case CL_KERNEL_NUM_ARGS:
      return Info::of<cl_uint>(kernel.arguments.size());
    case CL_KERNEL_REFERENCE_COUNT:
      return Info::of(kernel.references());
    case CL_KERNEL_CONTEXT:
      return Info::of(kernel.context->handle());
    case CL_KERNEL_PROGRAM:
      return Info::of(kernel.program->handle());
    case CL_KERNEL_ATTRIBUTES:
      return Info::text(kernel.description["attributes"].text());
  }
  throw Error{CL_INVALID_VALUE};
}

Info argument_info(cl_kernel handle, cl_uint index, cl_kernel_arg_info query) {
  const Kernel& kernel = Kernel::from(handle);
  Json parameter = kernel.description["args"].at(index);
  require(static_cast<bool>(parameter), CL_INVALID_ARG_INDEX);
  require(kernel.program->tells_argument_info, CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
  switch (query) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER:
      return Info::of<cl_kernel_arg_address_qualifier>(parameter["addressQualifier"].number());
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
      return Info::of<cl_kernel_arg_access_qualifier>(parameter["accessQualifier"].number());
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
      return Info::of<cl_kernel_arg_type_qualifier>(parameter["typeQualifier"].number());
    case CL_KERNEL_ARG_TYPE_NAME:
      return Info::text(parameter["typeName"].text());
    case CL_KERNEL_ARG_NAME:
      return Info::text(parameter["name"].text());
  }
  throw Error{CL_INVALID_VALUE};
}

Info work_group_info(cl_kernel handle, cl_device_id device, cl_kernel_work_group_info query) {
  const Kernel& kernel = Kernel::from(handle);
  if (device) kernel.context->device.require_only(1, &device);
  switch (query) {
    case CL_KERNEL_WORK_GROUP_SIZE:
      return Info::of<size_t>(kernel.description["workGroupSize"].number());
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
      return Info::of(kernel.required_local_size);
    case CL_KERNEL_LOCAL_MEM_SIZE:
      return Info::of<cl_ulong>(kernel.local_bytes());
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
      return Info::of<size_t>(kernel.description["preferredWorkGroupSizeMultiple"].number());
    case CL_KERNEL_PRIVATE_MEM_SIZE:
      return Info::of<cl_ulong>(kernel.description["privateMemSize"].number());
  }
  throw Error{CL_INVALID_VALUE};
}

}  // namespace

Kernel::Kernel(Program& its_program, const Json& its_description)
    : context(its_program.context),
      program(its_program),
      description(its_description),
      own_local_bytes_(description["localMemSize"].number()) {
  context->require_not_lost();
  for (size_t i = 0; i < required_local_size.size(); i++) {
    required_local_size[i] = description["compileWorkGroupSize"].at(i).number();
  }
  for (const Json& parameter : description["args"].items()) {
    auto value_bytes = static_cast<size_t>(parameter["size"].number());
    arguments.push_back({kind_named(parameter["kind"].text()), value_bytes});
  }
  Fields creation("kernel");
  creation.number("id", id).number("program", program->id);
  context->stream->append({creation.json("name", description["name"].dump())});
  program->attached_kernels++;
}

Kernel::~Kernel() {
  program->attached_kernels--;
  context->release_on_server(id);
}

size_t Kernel::local_bytes() const {
  size_t bytes = own_local_bytes_;
  for (const Argument& argument : arguments) bytes += argument.local_bytes;
  return bytes;
}

void add_kernel_entries(cl_icd_dispatch& table) {
  table.clCreateKernel = entry<create_kernel>;
  table.clCreateKernelsInProgram = entry<create_all_kernels>;
  table.clCloneKernel = entry<clone_kernel>;
  table.clRetainKernel = entry<Kernel::retain>;
  table.clReleaseKernel = entry<Kernel::release>;
  table.clSetKernelArg = entry<set_argument>;
  table.clGetKernelInfo = entry<kernel_info>;
  table.clGetKernelArgInfo = entry<argument_info>;
  table.clGetKernelWorkGroupInfo = entry<work_group_info>;
}

}  // namespace clserve
