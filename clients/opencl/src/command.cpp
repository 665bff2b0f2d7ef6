#include "command.h"

#include <algorithm>

namespace clserve {

Command::Command(cl_command_type type, cl_command_queue queue_handle, cl_uint wait_count,
                 const cl_event* wait_list, cl_event* event_out)
    : queue(Queue::from(queue_handle)), event(Event::create(queue, type)), event_out_(event_out) {
  require((wait_count == 0) == (wait_list == nullptr), CL_INVALID_EVENT_WAIT_LIST);
  for (cl_event handle : std::span(wait_list, wait_count)) {
    wait_for(Event::from(handle, CL_INVALID_EVENT_WAIT_LIST));
  }
  queue.context->require_not_lost();
}

void Command::wait_for(Event& other) {
  require(&*other.context == &*queue.context, CL_INVALID_CONTEXT);
  waits_.emplace_back(other);
}

Memory& Command::use(cl_mem handle) {
  Memory& memory = Memory::from(handle);
  require(&*memory.context == &*queue.context, CL_INVALID_CONTEXT);
  memory_.emplace_back(memory);
  memory.prepare_for_use();
  return memory;
}

Memory& Command::use_buffer(cl_mem handle) {
  Memory& memory = use(handle);
  require(!memory.image, CL_INVALID_MEM_OBJECT);
  return memory;
}

Memory& Command::use_image(cl_mem handle) {
  Memory& memory = use(handle);
  require(memory.image.has_value(), CL_INVALID_MEM_OBJECT);
  return memory;
}

void Command::add(const Memory& memory, const Transfer& transfer, Direction direction) {
  for (Operation& piece : memory.operations_for(transfer, direction)) {
    operations_.push_back(std::move(piece));
  }
}

bool Command::joins_stream_at_once() const {
  auto is_obstacle = [](const Ref<Event>& wait) { return wait->is_held() || wait->will_fail(); };
  return !queue.gate && std::none_of(waits_.begin(), waits_.end(), is_obstacle);
}

// Many programs reuse the memory of a small write before it has run, which a local driver tends to
// forgive. A copy is right as long as no earlier command can still change that memory.
bool Command::can_copy_data() const {
  if (operations_.size() != 1 || operations_[0].direction != Direction::kUpload) return false;
  size_t bytes = operations_[0].host.bytes();
  return bytes > 0 && bytes <= kMaxCopiedBytes && joins_stream_at_once() &&
         !queue.context->stream->has_downloads();
}

// A blocking write only promises that its memory can be reused. But programs also take it to mean
// that its event and the commands before it are complete.
bool Command::can_return_after_copying() const {
  return is_blocking && !event_out_ && waits_.empty() && event->type == CL_COMMAND_WRITE_BUFFER &&
         queue.unfinished_commands == queue.copied_writes && !queue.unreported_failure;
}

void Command::submit() {
  if (can_copy_data()) {
    operations_[0].keep_copy();
    is_copied_write_ = can_return_after_copying();
  }
  if (queue.is_profiling() && event_out_) {
    if (operations_.empty()) add(Fields("marker"));
    for (Operation& operation : operations_) operation.fields.json("profile", "true");
  }
  queue.unfinished_commands++;
  queue.copied_writes += is_copied_write_;
  hold_as_needed();
  if (blockers_ == 0) join_stream();

  if (is_blocking && !is_copied_write_) {
    event->await();
    require(event->report_status() == CL_COMPLETE, event->status());
  } else {
    queue.context->stream->limit_backlog();
  }
  if (event_out_) *event_out_ = event->retained_handle();
}

void Command::hold_behind(Event& blocker) {
  if (!blocker.is_held()) return;
  blocker.dependents.push_back(shared_from_this());
  blockers_++;
}

// Whatever is in the stream runs first anyway, so only what is held back can hold this.
void Command::hold_as_needed() {
  bool is_barrier = event->type == CL_COMMAND_BARRIER;
  bool follows_all = (is_barrier || event->type == CL_COMMAND_MARKER) && waits_.empty();
  for (const auto& wait : waits_) hold_behind(*wait);
  if (queue.gate) hold_behind(*queue.gate);
  if (follows_all && !queue.is_in_order()) {
    for (Event* earlier : queue.held) hold_behind(*earlier);
  }
  if (blockers_ == 0) return;
  queue.held.insert(&*event);
  if (queue.is_in_order() || is_barrier) queue.gate = &*event;
}

void Command::unblock_dependents(Event& user_event) {
  // A list that grows, since a chain of commands may be too long for recursion.
  auto unblocked = std::exchange(user_event.dependents, {});
  for (size_t i = 0; i < unblocked.size(); i++) {
    std::shared_ptr<Command> command = unblocked[i];
    if (--command->blockers_ > 0) continue;
    Event& released = *command->event;
    command->queue.held.erase(&released);
    if (command->queue.gate == &released) command->queue.gate = nullptr;
    command->join_stream();
    for (auto& next : std::exchange(released.dependents, {})) unblocked.push_back(std::move(next));
  }
}

void Command::join_stream() {
  auto will_fail = [](const Ref<Event>& wait) { return wait->will_fail(); };
  event->is_skipped = std::any_of(waits_.begin(), waits_.end(), will_fail);
  if (event->is_skipped) operations_.clear();
  if (operations_.empty()) operations_.emplace_back();
  unfinished_operations_ = operations_.size();
  for (Operation& operation : std::exchange(operations_, {})) {
    operation.on_finished = [self = shared_from_this()](const Outcome& outcome) {
      self->record(outcome);
    };
    event->position = queue.context->stream->append(std::move(operation));
  }
  event->advance(CL_SUBMITTED);
}

void Command::record(const Outcome& outcome) {
  if (status_ == CL_SUCCESS) status_ = outcome.status;
  if (outcome.times) {
    // From the start of the first piece to the end of the last.
    Times times = event->times.value_or(*outcome.times);
    times.back() = outcome.times->back();
    for (size_t i = 1; i < times.size(); i++) times[i] = std::max(times[i], times[i - 1]);
    event->times = times;
  }
  if (--unfinished_operations_ == 0) complete();
}

void Command::complete() {
  for (const auto& memory : memory_) {
    if (memory->failure() != CL_SUCCESS) status_ = memory->failure();
  }
  bool failed_on_device = status_ != CL_SUCCESS;
  for (const auto& wait : waits_) {
    if (wait->status() >= 0) continue;
    status_ = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    failed_on_device |= wait->failed_on_device;
  }
  if (status_ == CL_SUCCESS && queue.unreported_failure) {
    status_ = queue.unreported_failure;
    failed_on_device = true;
  }
  if (failed_on_device && !queue.unreported_failure) {
    bool lacks_memory = status_ == CL_MEM_OBJECT_ALLOCATION_FAILURE;
    queue.unreported_failure = lacks_memory ? status_ : CL_OUT_OF_RESOURCES;
  }
  queue.unfinished_commands--;
  queue.copied_writes -= is_copied_write_;
  event->failed_on_device = failed_on_device;
  event->advance(status_);
}

}  // namespace clserve
