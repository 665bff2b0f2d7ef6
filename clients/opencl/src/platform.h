// One platform for each device of the server, which keeps every context on one device.
#pragma once

#include "device.h"
#include "object.h"

namespace clserve {

class Platform : public Object<Platform, cl_platform_id, CL_INVALID_PLATFORM> {
 public:
  explicit Platform(const Json& description) : device(Device::create(handle(), description)) {}

  // A null handle means the first.
  static Platform& or_default(cl_platform_id handle);

  const Ref<Device> device;
};

}  // namespace clserve
