// What one clEnqueue call asks for, from its checks until its event completes.
#pragma once

#include <any>
#include <memory>
#include <vector>

#include "event.h"
#include "memory.h"

namespace clserve {

class Command : public std::enable_shared_from_this<Command> {
 public:
  // Checks the queue and the wait list.
  Command(cl_command_type type, cl_command_queue queue_handle, cl_uint wait_count,
          const cl_event* wait_list, cl_event* event_out);

  // These check a handle, and keep its object until the command ends.
  Memory& use(cl_mem handle);
  Memory& use_buffer(cl_mem handle);
  Memory& use_image(cl_mem handle);
  template <typename T>
  void keep(T& object) {
    require(&*object.context == &*queue.context, CL_INVALID_CONTEXT);
    kept_.emplace_back(Ref(object));
  }
  void wait_for(Event& other);

  void add(Fields fields) { operations_.push_back({std::move(fields)}); }
  void add(const Memory& memory, const Transfer& transfer, Direction direction);
  // False if it may run after commands that are enqueued later, or never.
  bool joins_stream_at_once() const;
  // If the command is blocking, this waits for it, and throws its failure.
  void submit();

  // Moves the commands that a user event held back to the stream, once that event is set.
  static void unblock_dependents(Event& user_event);

  Queue& queue;
  const Ref<Event> event;
  bool is_blocking = false;

 private:
  bool can_copy_data() const;
  bool can_return_after_copying() const;
  void hold_behind(Event& blocker);
  void hold_as_needed();
  void join_stream();
  void record(const Outcome& outcome);
  void complete();

  cl_event* event_out_;
  std::vector<Ref<Event>> waits_;
  std::vector<Ref<Memory>> memory_;
  std::vector<std::any> kept_;
  std::vector<Operation> operations_;
  size_t blockers_ = 0;
  size_t unfinished_operations_ = 0;
  bool is_copied_write_ = false;
  cl_int status_ = CL_SUCCESS;
};

template <cl_command_type type, auto describe>
struct Enqueue;

template <cl_command_type type, typename... Args, void (*describe)(Command&, Args...)>
struct Enqueue<type, describe> {
  static void call(cl_command_queue queue, Args... args, cl_uint wait_count,
                   const cl_event* wait_list, cl_event* event_out) {
    auto command = std::make_shared<Command>(type, queue, wait_count, wait_list, event_out);
    describe(*command, args...);
    command->submit();
  }
};

template <cl_command_type type, typename... Args, void* (*map)(Command&, Args...)>
struct Enqueue<type, map> {
  static void* call(cl_command_queue queue, Args... args, cl_uint wait_count,
                    const cl_event* wait_list, cl_event* event_out) {
    return map(*std::make_shared<Command>(type, queue, wait_count, wait_list, event_out), args...);
  }
};

// The entry point of a clEnqueue call. The function gets the command, and the parameters between
// the queue and the wait list. One that returns a pointer submits the command itself.
template <cl_command_type type, auto function>
constexpr auto enqueue = entry<Enqueue<type, function>::call>;

}  // namespace clserve
