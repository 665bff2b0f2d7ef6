#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "queue.h"

namespace clserve {

class Command;

class Event : public Object<Event, cl_event, CL_INVALID_EVENT> {
 public:
  using Callback = void (*)(cl_event, cl_int, void*);

  // A user event.
  explicit Event(Context& its_context)
      : context(its_context), type(CL_COMMAND_USER), status_(CL_SUBMITTED) {}
  Event(Queue& its_queue, cl_command_type its_type)
      : context(its_queue.context), queue(its_queue), type(its_type), status_(CL_QUEUED) {}

  cl_int status() const { return status_; }
  // The status, for the program. A failure then counts as reported.
  cl_int report_status();
  // Moves on to a later status, and posts the callbacks that are due.
  void advance(cl_int status);
  void add_callback(cl_int status, Callback callback, void* user_data);
  // True for a user event that is not set, and for a command that waits for one.
  bool is_held() const { return position == 0 && status_ > CL_COMPLETE; }
  bool will_fail() const { return status_ < 0 || is_skipped; }
  // Returns when it has completed or failed.
  void await();

  const Ref<Context> context;
  // None for a user event.
  const Ref<Queue> queue;
  const cl_command_type type;

  // Of its command's last operation, once that is in the stream.
  Stream::Position position = 0;
  // The commands that it holds back.
  std::vector<std::shared_ptr<Command>> dependents;
  // Its command is not sent, since an event in its wait list failed or is about to.
  bool is_skipped = false;
  // True for a failure that the program did not bring about with a user event.
  bool failed_on_device = false;
  std::optional<Times> times;

 private:
  struct Registration {
    cl_int status;
    Callback callback;
    void* user_data;
  };

  void post_due_callbacks();

  cl_int status_;
  bool is_unreported_ = false;
  std::vector<Registration> callbacks_;
};

}  // namespace clserve
