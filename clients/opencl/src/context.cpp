#include "context.h"

#include "platform.h"

namespace clserve {
namespace {

using ContextCallback = void (*)(const char*, const void*, size_t, void*);

// The platform that the properties name, or null.
cl_platform_id platform_in(const std::vector<cl_context_properties>& properties) {
  cl_platform_id platform = nullptr;
  for (size_t i = 0; i + 1 < properties.size(); i += 2) {
    cl_context_properties name = properties[i], value = properties[i + 1];
    if (name == CL_CONTEXT_PLATFORM) {
      platform = Platform::from(reinterpret_cast<cl_platform_id>(value)).handle();
    } else {
      require(name == CL_CONTEXT_INTEROP_USER_SYNC && (value == CL_TRUE || value == CL_FALSE),
              CL_INVALID_PROPERTY);
    }
  }
  return platform;
}

cl_context create_context(const cl_context_properties* given, cl_uint count,
                          const cl_device_id* devices, ContextCallback callback, void* user_data) {
  auto properties = property_list(given, CL_INVALID_PROPERTY);
  cl_platform_id platform = platform_in(properties);
  require(devices && count > 0 && (callback || !user_data), CL_INVALID_VALUE);
  Device& device = Device::from(devices[0]);
  device.require_only(count, devices);
  require(!platform || platform == device.platform, CL_INVALID_DEVICE);

  Stream::Reporter report = [callback, user_data](const std::string& cause) {
    say(cause);
    if (callback) callback(cause.c_str(), nullptr, 0, user_data);
  };
  try {
    return Context::create(device, properties, Stream::open(device.id, report))->retained_handle();
  } catch (const RequestError& error) {
    defer([report, cause = std::string("No context was made. ") + error.what()] { report(cause); });
    bool is_full = error.status == 429 || error.status == 503;
    throw Error{is_full ? CL_OUT_OF_RESOURCES : CL_DEVICE_NOT_AVAILABLE};
  }
}

cl_context create_context_from_type(const cl_context_properties* properties, cl_device_type type,
                                    ContextCallback callback, void* user_data) {
  cl_platform_id platform = platform_in(property_list(properties, CL_INVALID_PROPERTY));
  Device& device = *Platform::or_default(platform).device;
  require(device.has_type(type), CL_DEVICE_NOT_FOUND);
  cl_device_id handle = device.handle();
  return create_context(properties, 1, &handle, callback, user_data);
}

Info context_info(cl_context handle, cl_context_info query) {
  Context& context = Context::from(handle);
  switch (query) {
    case CL_CONTEXT_REFERENCE_COUNT:
      return Info::of(context.references());
    case CL_CONTEXT_NUM_DEVICES:
      return Info::of<cl_uint>(1);
    case CL_CONTEXT_DEVICES:
      return Info::of(context.device.handle());
    case CL_CONTEXT_PROPERTIES:
      return Info::list(context.properties);
  }
  throw Error{CL_INVALID_VALUE};
}

void set_context_destructor(cl_context handle, void (*callback)(cl_context, void*),
                            void* user_data) {
  Context& context = Context::from(handle);
  require(callback, CL_INVALID_VALUE);
  context.destructor_callbacks.emplace_back([=] { callback(handle, user_data); });
}

}  // namespace

Context::~Context() {
  stream->close();
  defer_in_reverse(destructor_callbacks);
}

void Context::release_on_server(uint64_t id) {
  if (!stream->is_lost()) stream->append({Fields("release").number("id", id)});
}

void defer_in_reverse(const std::vector<Action>& callbacks) {
  for (size_t i = callbacks.size(); i > 0; i--) defer(callbacks[i - 1]);
}

void add_context_entries(cl_icd_dispatch& table) {
  table.clCreateContext = entry<create_context>;
  table.clCreateContextFromType = entry<create_context_from_type>;
  table.clRetainContext = entry<Context::retain>;
  table.clReleaseContext = entry<Context::release>;
  table.clGetContextInfo = entry<context_info>;
  table.clSetContextDestructorCallback = entry<set_context_destructor>;
}

}  // namespace clserve
