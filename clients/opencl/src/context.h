#pragma once

#include <memory>
#include <vector>

#include "device.h"
#include "object.h"
#include "stream.h"

namespace clserve {

class Context : public Object<Context, cl_context, CL_INVALID_CONTEXT> {
 public:
  Context(Device& its_device, std::vector<cl_context_properties> given,
          std::shared_ptr<Stream> opened)
      : device(its_device), properties(std::move(given)), stream(std::move(opened)) {}
  ~Context();

  // For an object on the server.
  uint64_t new_id() { return ++last_id_; }
  void release_on_server(uint64_t id);
  // Throws CL_OUT_OF_RESOURCES.
  void require_not_lost() const { require(!stream->is_lost(), CL_OUT_OF_RESOURCES); }

  Device& device;
  const std::vector<cl_context_properties> properties;
  const std::shared_ptr<Stream> stream;
  size_t allocated_bytes = 0;
  // Notified when a user event is set.
  Condition user_event_set;
  std::vector<Action> destructor_callbacks;

 private:
  uint64_t last_id_ = 0;
};

// A list of names and values with its final 0, as a query returns it. Null gives none.
// A name that comes twice throws `invalid`.
template <typename T>
std::vector<T> property_list(const T* properties, cl_int invalid) {
  if (!properties) return {};
  size_t end = 0;
  for (; properties[end] != 0; end += 2) {
    for (size_t i = 0; i < end; i += 2) require(properties[i] != properties[end], invalid);
  }
  return {properties, properties + end + 1};
}

// Defers them, the newest first, as the specification orders destructor callbacks.
void defer_in_reverse(const std::vector<Action>& callbacks);

}  // namespace clserve
