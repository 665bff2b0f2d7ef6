// An image's type, format and size, and how its pixels lie in the program's memory.
#pragma once

#include <CL/cl.h>

#include "region.h"

namespace clserve {

// 0 for a format that is invalid, or that belongs to an absent feature.
size_t pixel_bytes_of(const cl_image_format& format);

struct ImageLayout {
  cl_mem_object_type type;
  cl_image_format format;
  size_t pixel_bytes;
  // The region of the whole image. An array's layers are its last dimension.
  Triple size;
  // Of the memory that it is mapped to, with a one-dimensional array's layers as rows.
  Pitches pitches;

  bool is_array() const {
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  }
  bool has_format(const cl_image_format& other) const {
    return format.image_channel_order == other.image_channel_order &&
           format.image_channel_data_type == other.image_channel_data_type;
  }
  bool has_slices() const { return is_array() || type == CL_MEM_OBJECT_IMAGE3D; }

  // Throws CL_INVALID_VALUE.
  void require_inside(const Triple& origin, const Triple& region) const;
  // From pitches as the API takes them, where 0 means no gaps. Throws `invalid` if too small.
  HostRegion host_region(const void* start, const Triple& region, Pitches given,
                         cl_int invalid = CL_INVALID_VALUE) const;
  // `pitches`, as the API gives them.
  Pitches reported_pitches() const;
};

}  // namespace clserve
