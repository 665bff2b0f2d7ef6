#pragma once

#include <string>
#include <vector>

#include "program.h"
#include "region.h"

namespace clserve {

struct Argument {
  enum class Kind { kBuffer, kImage, kSampler, kLocal, kValue };

  Kind kind;
  // Of a value. It is 0 if the server does not know it.
  size_t value_bytes;

  // The fields that set it on the server. Empty until the program sets it.
  std::string fields;
  bool is_sent = false;
  size_t local_bytes = 0;
  // A kernel does not retain its arguments, so by a launch the handle may be another object's.
  void* handle = nullptr;
  uint64_t id = 0;
};

class Kernel : public Object<Kernel, cl_kernel, CL_INVALID_KERNEL> {
 public:
  Kernel(Program& its_program, const Json& its_description);
  ~Kernel();

  // With that of its arguments.
  size_t local_bytes() const;

  const Ref<Context> context;
  const Ref<Program> program;
  const Json description;
  const uint64_t id = context->new_id();
  // Zeros if it requires none.
  Triple required_local_size{};
  std::vector<Argument> arguments;
  // The server keeps arguments from one launch to the next. That is of no use once the kernel's
  // launches may reach it in another order than they were enqueued in.
  bool sends_all_arguments = false;

 private:
  size_t own_local_bytes_;
};

}  // namespace clserve
