#pragma once

#include <optional>
#include <string>
#include <vector>

#include "context.h"
#include "json.h"

namespace clserve {

// What stands for compiled code: all that the server needs to compile it again.
struct Binary {
  cl_program_binary_type type = CL_PROGRAM_BINARY_TYPE_NONE;
  std::vector<Json> units;
  // None unless it came from clLinkProgram.
  std::optional<std::string> link_options;

  // Of type NONE if the bytes are not from `bytes`.
  static Binary parse(std::string_view bytes);
  std::string bytes() const;
};

class Program : public Object<Program, cl_program, CL_INVALID_PROGRAM> {
 public:
  explicit Program(Context& its_context) : context(its_context) {}
  ~Program() { drop_executable(); }

  void drop_executable();
  // Throws CL_INVALID_PROGRAM_EXECUTABLE.
  void require_executable() const { require(id != 0, CL_INVALID_PROGRAM_EXECUTABLE); }

  const Ref<Context> context;
  std::optional<std::string> source;
  Binary binary;

  // Of the last build, compilation or link.
  cl_build_status status = CL_BUILD_NONE;
  std::string options;
  std::string log;
  bool tells_argument_info = false;

  // The executable on the server, or 0, and the server's descriptions of its kernels.
  uint64_t id = 0;
  std::vector<Json> kernels;
  size_t attached_kernels = 0;
};

}  // namespace clserve
