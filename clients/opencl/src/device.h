// A device of the server, as it looks through this driver.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "entry.h"
#include "json.h"
#include "object.h"

namespace clserve {

class Device : public Object<Device, cl_device_id, CL_INVALID_DEVICE> {
 public:
  Device(cl_platform_id platform_handle, const Json& description);

  Info info(cl_device_info query) const;

  // A number of any width. It is 0 if the device does not know the query.
  uint64_t number(cl_device_info query, size_t index = 0) const;
  // Throws CL_INVALID_DEVICE_TYPE.
  bool has_type(cl_device_type type) const;
  // `access` is CL_MEM_READ_WRITE, CL_MEM_WRITE_ONLY or CL_MEM_READ_ONLY.
  std::vector<cl_image_format> image_formats(cl_mem_object_type type, cl_mem_flags access) const;

  // Throws CL_INVALID_DEVICE unless all are this device.
  void require_only(cl_uint count, const cl_device_id* devices);

  const cl_platform_id platform;
  // The server's name for it.
  const std::string id;

 private:
  void hide_what_is_not_carried();
  void describe_as_version_3();

  std::map<cl_device_info, Info> info_;
  Json image_formats_;
};

constexpr cl_version kVersion = CL_MAKE_VERSION(3, 0, 0);
constexpr char kVersionText[] = "OpenCL 3.0 clserve";

}  // namespace clserve
