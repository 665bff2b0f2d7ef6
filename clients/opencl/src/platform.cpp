#include "platform.h"

#include <pthread.h>

#include <algorithm>
#include <cstdlib>

#include "stream.h"

namespace clserve {
namespace {

// Every OpenCL program on the machine loads an installed driver, so the default address gets
// little.
constexpr milliseconds kDefaultServerTimeout{2'000};
constexpr milliseconds kServerTimeout{20'000};

// The address without a user and password.
std::string shown_url() {
  std::string url = settings().url;
  size_t scheme = url.find("://"), start = scheme == std::string::npos ? 0 : scheme + 3;
  size_t at = url.rfind('@', url.find('/', start));
  return at == std::string::npos ? url : url.erase(start, at + 1 - start);
}

std::vector<Json> fetch_devices() {
  milliseconds timeout = settings().url_is_default ? kDefaultServerTimeout : kServerTimeout;
  Json answer = Connection().request("GET", "/v1/contexts/devices", {}, timeout);
  std::vector<Json> versions = answer["versions"].items(), devices = answer["devices"].items();
  if (versions.empty()) throw RequestError("The answer is not a clserve server's.");
  if (std::none_of(versions.begin(), versions.end(), [](auto& v) { return v.number() == 1; })) {
    throw RequestError("The server needs a newer driver.");
  }
  if (devices.empty()) throw RequestError("The server has none.");
  return devices;
}

// A child's copies of contexts and their objects would share the parent's connections.
void forget_parents_objects() {
  std::erase_if(live_objects(), [](const auto& object) {
    return object.second != CL_INVALID_PLATFORM && object.second != CL_INVALID_DEVICE;
  });
  Stream::forget_all();
}

std::vector<cl_platform_id> discover() {
  curl_global_init(CURL_GLOBAL_DEFAULT);
  prepare_for_forks();
  pthread_atfork(nullptr, nullptr, forget_parents_objects);
  std::vector<cl_platform_id> found;
  try {
    for (const Json& each : fetch_devices()) {
      found.push_back(Platform::create(each)->retained_handle());
    }
    // After the first request, so that it runs before the TLS library's own exit handler.
    std::atexit(Stream::close_all);
  } catch (const RequestError& error) {
    bool is_unwanted = settings().url_is_default && settings().key.empty();
    std::string hint = error.status == 401 ? " Check CLSERVE_KEY." : "";
    if (!is_unwanted) say("No device at " + shown_url() + ". " + error.what() + hint);
  }
  return found;
}

const std::vector<cl_platform_id>& platforms() {
  static const auto* all = new auto(discover());
  return *all;
}

void list_platforms(cl_uint capacity, cl_platform_id* out, cl_uint* count) {
  require(out || count, CL_INVALID_VALUE);
  copy_list(platforms(), capacity, out, count);
  require(!platforms().empty(), CL_PLATFORM_NOT_FOUND_KHR);
}

Info platform_info(cl_platform_id handle, cl_platform_info query) {
  Platform& platform = Platform::or_default(handle);
  switch (query) {
    case CL_PLATFORM_PROFILE:
      return platform.device->info(CL_DEVICE_PROFILE);
    case CL_PLATFORM_VERSION:
      return Info::text(kVersionText);
    case CL_PLATFORM_NUMERIC_VERSION:
      return Info::of(kVersion);
    case CL_PLATFORM_NAME:
    case CL_PLATFORM_VENDOR:
    case CL_PLATFORM_ICD_SUFFIX_KHR:
      return Info::text("clserve");
    case CL_PLATFORM_EXTENSIONS:
      return platform.device->info(CL_DEVICE_EXTENSIONS);
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION:
      return platform.device->info(CL_DEVICE_EXTENSIONS_WITH_VERSION);
    case CL_PLATFORM_HOST_TIMER_RESOLUTION:
      return Info::of<cl_ulong>(0);
  }
  throw Error{CL_INVALID_VALUE};
}

void list_devices(cl_platform_id platform, cl_device_type type, cl_uint capacity, cl_device_id* out,
                  cl_uint* count) {
  Device& device = *Platform::or_default(platform).device;
  std::vector<cl_device_id> matching;
  if (device.has_type(type)) matching.push_back(device.handle());
  require(out || count, CL_INVALID_VALUE);
  copy_list(matching, capacity, out, count);
  require(!matching.empty(), CL_DEVICE_NOT_FOUND);
}

// Only a hint, and the compiler is on the server.
void unload_compiler() {}

void unload_platform_compiler(cl_platform_id platform) { Platform::from(platform); }

void* extension_function(const char* name) {
  std::string_view wanted = name ? name : "";
  if (wanted == "clIcdGetPlatformIDsKHR") return reinterpret_cast<void*>(entry<list_platforms>);
  // The ocl-icd loader asks for it in this way.
  if (wanted == "clGetPlatformInfo") return reinterpret_cast<void*>(entry<platform_info>);
  return nullptr;
}

}  // namespace

Platform& Platform::or_default(cl_platform_id handle) {
  return from(handle || platforms().empty() ? handle : platforms().front());
}

void add_platform_entries(cl_icd_dispatch& table) {
  table.clGetPlatformIDs = entry<list_platforms>;
  table.clGetPlatformInfo = entry<platform_info>;
  table.clGetDeviceIDs = entry<list_devices>;
  table.clUnloadCompiler = entry<unload_compiler>;
  table.clUnloadPlatformCompiler = entry<unload_platform_compiler>;
  table.clGetExtensionFunctionAddress = extension_function;
  table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id, const char* name) {
    return extension_function(name);
  };
}

}  // namespace clserve
