#include "event.h"

#include <algorithm>

namespace clserve {
namespace {

cl_event create_user_event(cl_context context) {
  return Event::create(Context::from(context))->retained_handle();
}

Info event_info(cl_event handle, cl_event_info query) {
  Event& event = Event::from(handle);
  switch (query) {
    case CL_EVENT_COMMAND_QUEUE:
      return Info::of(event.queue ? event.queue->handle() : nullptr);
    case CL_EVENT_CONTEXT:
      return Info::of(event.context->handle());
    case CL_EVENT_COMMAND_TYPE:
      return Info::of(event.type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
      return Info::of(event.report_status());
    case CL_EVENT_REFERENCE_COUNT:
      return Info::of(event.references());
  }
  throw Error{CL_INVALID_VALUE};
}

Info profiling_info(cl_event handle, cl_profiling_info query) {
  const Event& event = Event::from(handle);
  require(query >= CL_PROFILING_COMMAND_QUEUED && query <= CL_PROFILING_COMMAND_COMPLETE,
          CL_INVALID_VALUE);
  require(event.status() == CL_COMPLETE && event.times, CL_PROFILING_INFO_NOT_AVAILABLE);
  // With no child kernels, a command is complete when it ends.
  size_t index = std::min<size_t>(query, CL_PROFILING_COMMAND_END) - CL_PROFILING_COMMAND_QUEUED;
  return Info::of((*event.times)[index]);
}

void set_event_callback(cl_event handle, cl_int status, Event::Callback callback, void* user_data) {
  Event& event = Event::from(handle);
  require(callback && status >= CL_COMPLETE && status <= CL_SUBMITTED, CL_INVALID_VALUE);
  event.add_callback(status, callback, user_data);
}

void wait_for_events(cl_uint count, const cl_event* handles) {
  require(count > 0 && handles, CL_INVALID_VALUE);
  std::vector<Ref<Event>> events;
  Stream::Position last = 0;
  for (cl_event handle : std::span(handles, count)) {
    Event& event = *events.emplace_back(Event::from(handle));
    require(&*event.context == &*events[0]->context, CL_INVALID_CONTEXT);
    last = std::max(last, event.position);
  }
  // In one batch, rather than one for each.
  events[0]->context->stream->await(last);
  for (const auto& event : events) event->await();
  bool failed = false;
  for (const auto& event : events) failed |= event->report_status() < 0;
  require(!failed, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

}  // namespace

cl_int Event::report_status() {
  if (std::exchange(is_unreported_, false)) queue->unreported_failure = CL_SUCCESS;
  return status_;
}

void Event::advance(cl_int status) {
  status_ = status;
  is_unreported_ = failed_on_device;
  post_due_callbacks();
}

void Event::post_due_callbacks() {
  std::erase_if(callbacks_, [this](const Registration& due) {
    if (status_ > due.status) return false;
    post([event = Ref(*this), due, told = status_ < 0 ? status_ : due.status] {
      due.callback(event->handle(), told, due.user_data);
    });
    return true;
  });
}

void Event::add_callback(cl_int status, Callback callback, void* user_data) {
  callbacks_.push_back({status, callback, user_data});
  post_due_callbacks();
}

void Event::await() {
  while (is_held()) context->user_event_set.wait();
  context->stream->await(position);
}

void add_event_entries(cl_icd_dispatch& table) {
  table.clCreateUserEvent = entry<create_user_event>;
  table.clRetainEvent = entry<Event::retain>;
  table.clReleaseEvent = entry<Event::release>;
  table.clGetEventInfo = entry<event_info>;
  table.clGetEventProfilingInfo = entry<profiling_info>;
  table.clSetEventCallback = entry<set_event_callback>;
  table.clWaitForEvents = entry<wait_for_events>;
}

}  // namespace clserve
