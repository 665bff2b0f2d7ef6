#include "image_layout.h"

#include "error.h"

namespace clserve {
namespace {

size_t channels_of(cl_channel_order order) {
  switch (order) {
    case CL_R:
    case CL_A:
    case CL_INTENSITY:
    case CL_LUMINANCE:
      return 1;
    case CL_RG:
    case CL_RA:
      return 2;
    case CL_RGBA:
    case CL_BGRA:
    case CL_ARGB:
    case CL_ABGR:
    case CL_sRGBA:
    case CL_sBGRA:
      return 4;
  }
  return 0;
}

}  // namespace

size_t pixel_bytes_of(const cl_image_format& format) {
  cl_channel_order order = format.image_channel_order;
  bool is_packed = order == CL_RGB || order == CL_RGBx;
  switch (format.image_channel_data_type) {
    case CL_UNORM_SHORT_565:
    case CL_UNORM_SHORT_555:
      return is_packed ? 2 : 0;
    case CL_UNORM_INT_101010:
      return is_packed ? 4 : 0;
    case CL_SNORM_INT8:
    case CL_UNORM_INT8:
    case CL_SIGNED_INT8:
    case CL_UNSIGNED_INT8:
      return channels_of(order);
    case CL_SNORM_INT16:
    case CL_UNORM_INT16:
    case CL_SIGNED_INT16:
    case CL_UNSIGNED_INT16:
    case CL_HALF_FLOAT:
      return 2 * channels_of(order);
    case CL_SIGNED_INT32:
    case CL_UNSIGNED_INT32:
    case CL_FLOAT:
      return 4 * channels_of(order);
  }
  return 0;
}

void ImageLayout::require_inside(const Triple& origin, const Triple& region) const {
  for (size_t i = 0; i < size.size(); i++) {
    require(checked_sum(origin[i], region[i]) <= size[i], CL_INVALID_VALUE);
  }
}

HostRegion ImageLayout::host_region(const void* start, const Triple& region, Pitches given,
                                    cl_int invalid) const {
  HostRegion host = HostRegion::linear(start, region[0] * pixel_bytes);
  host.size = {host.size[0], region[1], region[2]};
  auto at_least = [invalid](size_t pitch, size_t least) {
    require(pitch == 0 || pitch >= least, invalid);
    return pitch ? pitch : least;
  };
  size_t row = at_least(given.row, host.size[0]);
  bool rows_are_layers = type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  if (rows_are_layers) row = at_least(given.slice, row);
  size_t slice = checked_product(row, region[1]);
  if (has_slices() && !rows_are_layers) slice = at_least(given.slice, slice);
  host.pitches = {row, slice};
  checked_product(slice, region[2]);
  return host;
}

Pitches ImageLayout::reported_pitches() const {
  if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY) return {pitches.row, pitches.row};
  return {pitches.row, has_slices() ? pitches.slice : 0};
}

}  // namespace clserve
