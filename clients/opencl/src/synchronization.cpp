// Markers, barriers, clFinish, and the setting of user events.
#include "command.h"

namespace clserve {
namespace {

// Their place among the commands is all that markers and barriers have.
void do_nothing(Command&) {}

template <cl_command_type type>
constexpr auto enqueue_empty = Enqueue<type, do_nothing>::call;

void enqueue_marker(cl_command_queue queue, cl_event* event_out) {
  Queue::from(queue);
  require(event_out, CL_INVALID_VALUE);
  enqueue_empty<CL_COMMAND_MARKER>(queue, 0, nullptr, event_out);
}

void enqueue_barrier(cl_command_queue queue) {
  enqueue_empty<CL_COMMAND_BARRIER>(queue, 0, nullptr, nullptr);
}

void enqueue_wait(cl_command_queue queue, cl_uint count, const cl_event* events) {
  Queue::from(queue);
  require(count > 0 && events, CL_INVALID_VALUE);
  for (cl_event event : std::span(events, count)) Event::from(event);
  enqueue_empty<CL_COMMAND_BARRIER>(queue, count, events, nullptr);
}

// There is only one device to migrate to, and the host gets its copy when it maps.
void migrate(Command& command, cl_uint count, const cl_mem* objects, cl_mem_migration_flags flags) {
  constexpr cl_mem_migration_flags known =
      CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
  require(count > 0 && objects && !(flags & ~known), CL_INVALID_VALUE);
  for (cl_mem object : std::span(objects, count)) command.use(object);
}

void finish(cl_command_queue handle) {
  Queue& queue = Queue::from(handle);
  queue.context->require_not_lost();
  if (queue.unfinished_commands == 0 && !queue.unreported_failure) return;
  auto marker = std::make_shared<Command>(CL_COMMAND_MARKER, handle, 0, nullptr, nullptr);
  marker->is_blocking = true;
  marker->submit();
}

void set_user_event_status(cl_event handle, cl_int status) {
  Ref event(Event::from(handle));
  require(event->type == CL_COMMAND_USER, CL_INVALID_EVENT);
  require(status <= CL_COMPLETE, CL_INVALID_VALUE);
  require(event->is_held(), CL_INVALID_OPERATION);
  event->advance(status);
  Command::unblock_dependents(*event);
  event->context->user_event_set.notify();
  event->context->stream->flush();
}

}  // namespace

void add_synchronization_entries(cl_icd_dispatch& table) {
  table.clEnqueueMarkerWithWaitList = enqueue<CL_COMMAND_MARKER, do_nothing>;
  table.clEnqueueBarrierWithWaitList = enqueue<CL_COMMAND_BARRIER, do_nothing>;
  table.clEnqueueMigrateMemObjects = enqueue<CL_COMMAND_MIGRATE_MEM_OBJECTS, migrate>;
  table.clEnqueueMarker = entry<enqueue_marker>;
  table.clEnqueueBarrier = entry<enqueue_barrier>;
  table.clEnqueueWaitForEvents = entry<enqueue_wait>;
  table.clFinish = entry<finish>;
  table.clSetUserEventStatus = entry<set_user_event_status>;
}

}  // namespace clserve
