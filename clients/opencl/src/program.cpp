// Creates and describes programs.
#include "program.h"

namespace clserve {
namespace {

constexpr char kBinaryFormat[] = "clserve-binary-1";

cl_program create_program_with_source(cl_context context, cl_uint count, const char** strings,
                                      const size_t* lengths) {
  Ref program = Program::create(Context::from(context));
  require(count > 0 && strings, CL_INVALID_VALUE);
  std::string& source = program->source.emplace();
  for (cl_uint i = 0; i < count; i++) {
    require(strings[i], CL_INVALID_VALUE);
    // Programs often count the final NUL in a length.
    source.append(strings[i],
                  strnlen(strings[i], lengths && lengths[i] ? lengths[i] : PTRDIFF_MAX));
  }
  return program->retained_handle();
}

cl_program create_program_with_binary(cl_context context, cl_uint count,
                                      const cl_device_id* devices, const size_t* lengths,
                                      const unsigned char** binaries, cl_int* statuses) {
  Ref program = Program::create(Context::from(context));
  require(count > 0 && lengths && binaries, CL_INVALID_VALUE);
  program->context->device.require_only(count, devices);
  for (cl_uint i = 0; i < count; i++) {
    cl_int status = CL_INVALID_VALUE;
    if (lengths[i] > 0 && binaries[i]) {
      program->binary = Binary::parse({reinterpret_cast<const char*>(binaries[i]), lengths[i]});
      status = program->binary.type == CL_PROGRAM_BINARY_TYPE_NONE ? CL_INVALID_BINARY : CL_SUCCESS;
    }
    if (statuses) statuses[i] = status;
    require(status == CL_SUCCESS, status);
  }
  return program->retained_handle();
}

std::string kernel_names(const Program& program) {
  std::string names;
  for (const Json& kernel : program.kernels) {
    names += (names.empty() ? "" : ";") + kernel["name"].text();
  }
  return names;
}

Info plain_program_info(Program& program, cl_program_info query) {
  switch (query) {
    case CL_PROGRAM_REFERENCE_COUNT:
      return Info::of(program.references());
    case CL_PROGRAM_CONTEXT:
      return Info::of(program.context->handle());
    case CL_PROGRAM_NUM_DEVICES:
      return Info::of<cl_uint>(1);
    case CL_PROGRAM_DEVICES:
      return Info::of(program.context->device.handle());
    case CL_PROGRAM_SOURCE:
      return Info::text(program.source.value_or(""));
    case CL_PROGRAM_IL:
      return {};
    case CL_PROGRAM_BINARY_SIZES:
      return Info::of(program.binary.bytes().size());
    case CL_PROGRAM_NUM_KERNELS:
      program.require_executable();
      return Info::of(program.kernels.size());
    case CL_PROGRAM_KERNEL_NAMES:
      program.require_executable();
      return Info::text(kernel_names(program));
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
      return Info::of<cl_bool>(CL_FALSE);
  }
  throw Error{CL_INVALID_VALUE};
}

void program_info(cl_program handle, cl_program_info query, size_t size, void* value,
                  size_t* size_out) {
  Program& program = Program::from(handle);
  if (query != CL_PROGRAM_BINARIES) {
    return plain_program_info(program, query).copy_to(size, value, size_out);
  }
  // Its value is a list of the program's own pointers, one for each device.
  require(!value || size >= sizeof(char*), CL_INVALID_VALUE);
  if (char* target = value ? *static_cast<char**>(value) : nullptr) {
    program.binary.bytes().copy(target, std::string::npos);
  }
  if (size_out) *size_out = sizeof(char*);
}

Info program_build_info(cl_program handle, cl_device_id device, cl_program_build_info query) {
  Program& program = Program::from(handle);
  program.context->device.require_only(1, &device);
  switch (query) {
    case CL_PROGRAM_BUILD_STATUS:
      return Info::of(program.status);
    case CL_PROGRAM_BUILD_OPTIONS:
      return Info::text(program.options);
    case CL_PROGRAM_BUILD_LOG:
      return Info::text(program.log);
    case CL_PROGRAM_BINARY_TYPE:
      return Info::of(program.binary.type);
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE:
      return Info::of<size_t>(0);
  }
  throw Error{CL_INVALID_VALUE};
}

}  // namespace

Binary Binary::parse(std::string_view bytes) {
  Json envelope = Json::parse(bytes.substr(0, bytes.find('\0')));
  Binary binary = {static_cast<cl_program_binary_type>(envelope["type"].number()),
                   envelope["units"].items()};
  if (envelope["linkOptions"]) binary.link_options = envelope["linkOptions"].text();
  bool is_known = binary.type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT ||
                  binary.type == CL_PROGRAM_BINARY_TYPE_LIBRARY ||
                  binary.type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  bool is_valid = envelope["format"].text() == kBinaryFormat && is_known && !binary.units.empty();
  return is_valid ? binary : Binary();
}

std::string Binary::bytes() const {
  if (type == CL_PROGRAM_BINARY_TYPE_NONE) return "";
  Json envelope = Json::object({{"format", Json::of(kBinaryFormat)},
                                {"type", Json::of(type)},
                                {"units", Json::array(units)}});
  if (link_options) envelope.set("linkOptions", Json::of(*link_options));
  return envelope.dump();
}

void Program::drop_executable() {
  if (id != 0) context->release_on_server(std::exchange(id, 0));
  kernels.clear();
}

void add_program_entries(cl_icd_dispatch& table) {
  table.clCreateProgramWithSource = entry<create_program_with_source>;
  table.clCreateProgramWithBinary = entry<create_program_with_binary>;
  table.clRetainProgram = entry<Program::retain>;
  table.clReleaseProgram = entry<Program::release>;
  table.clGetProgramInfo = entry<program_info>;
  table.clGetProgramBuildInfo = entry<program_build_info>;
}

}  // namespace clserve
