// Builds, compiles and links. Each waits for the server, and then calls the program's callback.
#include <algorithm>

#include "program.h"
#include "unit.h"

namespace clserve {
namespace {

using BuildCallback = void (*)(cl_program, void*);

bool asks_for_argument_info(const std::string& options) {
  return options.find("-cl-kernel-arg-info") != std::string::npos;
}

// One build, compilation or link of a program. Unless it is told of success, it ends as a failure.
class Build {
 public:
  Build(Program& program, cl_uint device_count, const cl_device_id* devices, const char* options,
        BuildCallback callback, void* user_data)
      : program_(program), callback_(callback), user_data_(user_data) {
    program.context->device.require_only(device_count, devices);
    require(callback || !user_data, CL_INVALID_VALUE);
    require(program.status != CL_BUILD_IN_PROGRESS && program.attached_kernels == 0,
            CL_INVALID_OPERATION);
    program.options = options ? options : "";
    // As on PoCL, a build with no options at all has it too.
    program.tells_argument_info = !options || asks_for_argument_info(options);
    program.log.clear();
    program.drop_executable();
    if (program.source) program.binary = {};
    program.status = CL_BUILD_IN_PROGRESS;
  }

  ~Build() {
    if (program_->status == CL_BUILD_IN_PROGRESS) program_->status = CL_BUILD_ERROR;
    if (!callback_) return;
    Unlocked unlocked;
    callback_(program_->handle(), user_data_);
  }

  Json unit(const EmbeddedHeaders& headers) const {
    Unlocked unlocked;
    return make_unit(*program_->source, program_->options, headers);
  }

  // Has the server compile it, and throws `failure` or `bad_options` if that fails.
  void run(const Binary& binary, cl_int failure, cl_int bad_options) {
    bool is_executable = binary.type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
    uint64_t id = is_executable ? program_->context->new_id() : 0;
    const char* action = !is_executable ? "compile" : binary.link_options ? "link" : "build";
    Json request =
        Json::object({{"action", Json::of(action)}, {"units", Json::array(binary.units)}});
    if (is_executable) request.set("id", Json::of(id));
    if (binary.link_options) request.set("options", Json::of(*binary.link_options));

    Json answer = program_->context->stream->build(request);
    program_->log = answer["log"].text();
    int64_t status = answer["status"] ? answer["status"].number() : failure;
    require(status != CL_INVALID_BUILD_OPTIONS && status != CL_INVALID_COMPILER_OPTIONS &&
                status != CL_INVALID_LINKER_OPTIONS,
            bad_options);
    require(status == CL_SUCCESS, failure);
    for (const Json& unit : binary.units) {
      program_->tells_argument_info |= asks_for_argument_info(unit["options"].text());
    }
    program_->id = id;
    program_->kernels = answer["kernels"].items();
    succeed(binary);
  }

  void succeed(const Binary& binary) {
    program_->binary = binary;
    program_->status = CL_BUILD_SUCCESS;
  }

 private:
  Ref<Program> program_;
  BuildCallback callback_;
  void* user_data_;
};

void build_program(cl_program handle, cl_uint device_count, const cl_device_id* devices,
                   const char* options, BuildCallback callback, void* user_data) {
  Program& program = Program::from(handle);
  require(program.source || !program.binary.units.empty(), CL_INVALID_OPERATION);
  Build build(program, device_count, devices, options, callback, user_data);
  // A binary keeps the options that it was compiled with.
  Binary binary = program.binary;
  if (program.source) binary.units = {build.unit({})};
  binary.type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  build.run(binary, CL_BUILD_PROGRAM_FAILURE, CL_INVALID_BUILD_OPTIONS);
}

void compile_program(cl_program handle, cl_uint device_count, const cl_device_id* devices,
                     const char* options, cl_uint header_count, const cl_program* headers,
                     const char** header_names, BuildCallback callback, void* user_data) {
  Program& program = Program::from(handle);
  require(header_count > 0 ? headers && header_names : !headers && !header_names, CL_INVALID_VALUE);
  EmbeddedHeaders embedded;
  for (cl_uint i = 0; i < header_count; i++) {
    const Program& header = Program::from(headers[i]);
    require(header_names[i], CL_INVALID_VALUE);
    require(header.source.has_value(), CL_INVALID_OPERATION);
    embedded.try_emplace(header_names[i], *header.source);
  }
  require(program.source.has_value(), CL_INVALID_OPERATION);
  Build build(program, device_count, devices, options, callback, user_data);
  build.run({CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, {build.unit(embedded)}},
            CL_COMPILE_PROGRAM_FAILURE, CL_INVALID_COMPILER_OPTIONS);
}

// A library is only the list of its units, so the server never sees a library's options.
Binary linked_binary(const char* options) {
  static constexpr std::string_view kMathOptions[] = {
      "-cl-denorms-are-zero", "-cl-no-signed-zeros",   "-cl-unsafe-math-optimizations",
      "-cl-finite-math-only", "-cl-fast-relaxed-math", "-cl-no-signed-zeroes"};
  bool is_library = false, enables_options = false, has_unknown = false;
  for (const auto& [text, word] : split_options(options)) {
    if (word == "-create-library") {
      is_library = true;
    } else if (word == "-enable-link-options") {
      enables_options = true;
    } else {
      has_unknown |= std::count(std::begin(kMathOptions), std::end(kMathOptions), word) == 0;
    }
  }
  require(is_library ? !has_unknown : !enables_options, CL_INVALID_LINKER_OPTIONS);
  if (is_library) return {CL_PROGRAM_BINARY_TYPE_LIBRARY, {}, ""};
  return {CL_PROGRAM_BINARY_TYPE_EXECUTABLE, {}, options};
}

// Unlike all others, it gives a handle with an error too, so that the log can be read.
cl_program link_program(cl_context context, cl_uint device_count, const cl_device_id* devices,
                        const char* options, cl_uint input_count, const cl_program* inputs,
                        BuildCallback callback, void* user_data, cl_int* status_out) {
  cl_program result = nullptr;
  cl_int status = guarded([&] {
    Ref program = Program::create(Context::from(context));
    require(input_count > 0 && inputs, CL_INVALID_VALUE);
    Binary binary = linked_binary(options ? options : "");
    for (cl_program handle : std::span(inputs, input_count)) {
      const Binary& input = Program::from(handle).binary;
      require(input.type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT ||
                  input.type == CL_PROGRAM_BINARY_TYPE_LIBRARY,
              CL_INVALID_OPERATION);
      binary.units.insert(binary.units.end(), input.units.begin(), input.units.end());
    }
    Build build(*program, device_count, devices, options, callback, user_data);
    result = program->retained_handle();
    if (binary.type == CL_PROGRAM_BINARY_TYPE_LIBRARY) return build.succeed(binary);
    build.run(binary, CL_LINK_PROGRAM_FAILURE, CL_INVALID_LINKER_OPTIONS);
  });
  if (status_out) *status_out = status;
  return result;
}

}  // namespace

void add_build_entries(cl_icd_dispatch& table) {
  table.clBuildProgram = entry<build_program>;
  table.clCompileProgram = entry<compile_program>;
  table.clLinkProgram = link_program;
}

}  // namespace clserve
