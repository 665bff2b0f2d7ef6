// A command queue. Its commands join their context's stream, unless a user event holds them back.
#pragma once

#include <unordered_set>
#include <vector>

#include "context.h"

namespace clserve {

class Event;

class Queue : public Object<Queue, cl_command_queue, CL_INVALID_COMMAND_QUEUE> {
 public:
  Queue(Context& its_context, cl_command_queue_properties bits,
        std::vector<cl_queue_properties> list)
      : context(its_context), properties(bits), given_properties(std::move(list)) {}

  bool is_in_order() const { return !(properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE); }
  bool is_profiling() const { return properties & CL_QUEUE_PROFILING_ENABLE; }

  const Ref<Context> context;
  const cl_command_queue_properties properties;
  const std::vector<cl_queue_properties> given_properties;

  size_t unfinished_commands = 0;
  // Those of them that are blocking writes which returned once their data was copied.
  size_t copied_writes = 0;
  // The events of the commands that are held back, and the one that all new commands must follow.
  std::unordered_set<Event*> held;
  Event* gate = nullptr;
  // Set when a command fails on the device. Later commands fail with it, since their data may be
  // wrong, until the program has seen a failure.
  cl_int unreported_failure = CL_SUCCESS;
};

}  // namespace clserve
