#include "device.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <sstream>

namespace clserve {
namespace {

// Extensions and features of the kernel language, or of device queries, which need nothing from
// this driver. An entry that ends in "_" stands for all names that start so.
constexpr std::string_view kCarried[] = {
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_device_uuid",
    "cl_khr_expect_assume",
    "cl_khr_extended_bit_ops",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_",
    "cl_khr_int64_",
    "cl_khr_local_int32_",
    "cl_amd_fp64",
    "cl_amd_media_ops",
    "cl_amd_media_ops2",
    "cl_amd_printf",
    "cl_nv_compiler_options",
    "cl_nv_device_attribute_query",
    "cl_nv_pragma_unroll",
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_work_group_collective_functions",
};

bool is_carried(std::string_view name) {
  return std::any_of(std::begin(kCarried), std::end(kCarried), [&](std::string_view carried) {
    return carried.ends_with('_') ? name.starts_with(carried) : name == carried;
  });
}

// Those entries of a list of cl_name_version that `keep` takes.
template <typename Keep>
Info filtered(const Info& list, Keep keep) {
  Info kept;
  cl_name_version item;
  for (size_t at = 0; at + sizeof item <= list.bytes.size(); at += sizeof item) {
    std::memcpy(&item, list.bytes.data() + at, sizeof item);
    item.name[sizeof item.name - 1] = '\0';
    if (keep(item)) kept.bytes += Info::of(item).bytes;
  }
  return kept;
}

cl_name_version named_version(const std::string& name, cl_version version) {
  cl_name_version item{version, {}};
  name.copy(item.name, sizeof item.name - 1);
  return item;
}

Info device_info(cl_device_id device, cl_device_info query) {
  return Device::from(device).info(query);
}

// A root device has no reference count.
void retain_or_release_device(cl_device_id device) { Device::from(device); }

}  // namespace

Device::Device(cl_platform_id platform_handle, const Json& description)
    : platform(platform_handle),
      id(description["id"].text()),
      image_formats_(description["imageFormats"]) {
  Json answers = description["info"];
  for (const std::string& query : answers.fields()) {
    info_[std::strtoul(query.c_str(), nullptr, 10)] = {answers[query].bytes()};
  }
  hide_what_is_not_carried();
  describe_as_version_3();
  info_[CL_DEVICE_PLATFORM] = Info::of(platform);
  info_[CL_DEVICE_REFERENCE_COUNT] = Info::of<cl_uint>(1);
  info_[CL_DEVICE_QUEUE_ON_HOST_PROPERTIES] = Info::of<cl_command_queue_properties>(
      CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE);
}

void Device::hide_what_is_not_carried() {
  for (cl_device_info query :
       {CL_DEVICE_HOST_UNIFIED_MEMORY, CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT,
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT, CL_DEVICE_MAX_NUM_SUB_GROUPS,
        CL_DEVICE_MAX_ON_DEVICE_EVENTS, CL_DEVICE_MAX_ON_DEVICE_QUEUES, CL_DEVICE_MAX_PIPE_ARGS,
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT,
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES, CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS,
        CL_DEVICE_PIPE_MAX_PACKET_SIZE, CL_DEVICE_PIPE_SUPPORT, CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE,
        CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE,
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS}) {
    info_[query] = Info::of<cl_uint>(0);
  }
  for (cl_device_info query :
       {CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE,
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, CL_DEVICE_PARENT_DEVICE,
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN, CL_DEVICE_PARTITION_PROPERTIES,
        CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, CL_DEVICE_SVM_CAPABILITIES}) {
    info_[query] = Info::of<cl_ulong>(0);
  }
  info_[CL_DEVICE_BUILT_IN_KERNELS] = info_[CL_DEVICE_IL_VERSION] = Info::text("");
  info_[CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION] = info_[CL_DEVICE_ILS_WITH_VERSION] = {};
  info_[CL_DEVICE_PARTITION_TYPE] = {};
  info_[CL_DEVICE_EXECUTION_CAPABILITIES] = Info::of<cl_device_exec_capabilities>(CL_EXEC_KERNEL);

  std::istringstream offered(info_[CL_DEVICE_EXTENSIONS].bytes.c_str());
  std::string names = "cl_khr_icd";
  std::vector versions = {named_version(names, CL_MAKE_VERSION(1, 0, 0))};
  for (std::string name; offered >> name;) {
    if (!is_carried(name)) continue;
    names += " " + name;
    versions.push_back(named_version(name, CL_MAKE_VERSION(1, 0, 0)));
  }
  info_[CL_DEVICE_EXTENSIONS] = Info::text(names);
  info_[CL_DEVICE_EXTENSIONS_WITH_VERSION] = Info::list(versions);
  info_[CL_DEVICE_OPENCL_C_FEATURES] = filtered(
      info_[CL_DEVICE_OPENCL_C_FEATURES], [](const auto& item) { return is_carried(item.name); });
}

// The real device may be older, and lack these queries.
void Device::describe_as_version_3() {
  info_[CL_DEVICE_VERSION] = Info::text(kVersionText);
  info_[CL_DEVICE_NUMERIC_VERSION] = Info::of(kVersion);
  info_[CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED] = Info::text("v0000-01-01-00");

  // OpenCL C 2.0 would promise pipes and enqueueing from kernels.
  Info& language = info_[CL_DEVICE_OPENCL_C_VERSION];
  if (!language.bytes.starts_with("OpenCL C 1.")) language = Info::text("OpenCL C 1.2 ");
  std::vector<cl_name_version> oldest;
  for (int minor : {0, 1, 2})
    oldest.push_back(named_version("OpenCL C", CL_MAKE_VERSION(1, minor, 0)));
  Info& all = info_.try_emplace(CL_DEVICE_OPENCL_C_ALL_VERSIONS, Info::list(oldest)).first->second;
  all = filtered(all, [](const auto& item) { return CL_VERSION_MAJOR(item.version) != 2; });

  for (cl_device_info query :
       {CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT,
        CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT,
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT}) {
    info_.try_emplace(query, Info::of<cl_uint>(0));
  }
  cl_device_atomic_capabilities least =
      CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP;
  info_.try_emplace(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, Info::of(least));
  info_.try_emplace(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES,
                    Info::of(least | CL_DEVICE_ATOMIC_ORDER_ACQ_REL));
  info_.try_emplace(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, Info::of<size_t>(1));
}

Info Device::info(cl_device_info query) const {
  auto found = info_.find(query);
  require(found != info_.end(), CL_INVALID_VALUE);
  return found->second;
}

uint64_t Device::number(cl_device_info query, size_t index) const {
  uint64_t value = 0;
  auto found = info_.find(query);
  if (found != info_.end() && index * sizeof value < found->second.bytes.size()) {
    found->second.bytes.copy(reinterpret_cast<char*>(&value), sizeof value, index * sizeof value);
  }
  return value;
}

bool Device::has_type(cl_device_type type) const {
  constexpr cl_device_type known = CL_DEVICE_TYPE_CUSTOM * 2 - 1;
  // Java's bindings widen CL_DEVICE_TYPE_ALL with its sign.
  bool is_all = (type & CL_DEVICE_TYPE_ALL) == CL_DEVICE_TYPE_ALL;
  require(is_all || (type != 0 && (type & ~known) == 0), CL_INVALID_DEVICE_TYPE);
  return type & (number(CL_DEVICE_TYPE) | CL_DEVICE_TYPE_DEFAULT);
}

std::vector<cl_image_format> Device::image_formats(cl_mem_object_type type,
                                                   cl_mem_flags access) const {
  std::vector<cl_image_format> formats;
  for (const Json& list : image_formats_.items()) {
    if (list["type"].number() != type || list["flags"].number() != int64_t(access)) continue;
    for (const Json& format : list["formats"].items()) {
      formats.push_back({static_cast<cl_channel_order>(format.at(0).number()),
                         static_cast<cl_channel_type>(format.at(1).number())});
    }
  }
  return formats;
}

void Device::require_only(cl_uint count, const cl_device_id* devices) {
  require((count == 0) == (devices == nullptr), CL_INVALID_VALUE);
  for (cl_uint i = 0; i < count; i++) require(devices[i] == handle(), CL_INVALID_DEVICE);
}

void add_device_entries(cl_icd_dispatch& table) {
  table.clGetDeviceInfo = entry<device_info>;
  table.clRetainDevice = table.clReleaseDevice = entry<retain_or_release_device>;
  table.clRetainDeviceEXT = table.clReleaseDeviceEXT = entry<retain_or_release_device>;
}

}  // namespace clserve
