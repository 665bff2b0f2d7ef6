// Boxes of up to three dimensions, and where they lie in linear memory.
#pragma once

#include <array>
#include <cstddef>
#include <functional>

namespace clserve {

using Triple = std::array<size_t, 3>;

// These throw CL_INVALID_VALUE for a null pointer, an empty region, or an overflow.
Triple origin_from(const size_t* values);
Triple region_from(const size_t* values);
size_t checked_sum(size_t a, size_t b);
size_t checked_product(size_t a, size_t b);

inline size_t distance_between(size_t a, size_t b) { return a > b ? a - b : b - a; }

inline Triple plus(const Triple& a, const Triple& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}

inline size_t volume(const Triple& region) { return region[0] * region[1] * region[2]; }

// The bytes from one row to the next, and from one slice to the next.
struct Pitches {
  size_t row;
  size_t slice;

  bool operator==(const Pitches&) const = default;
  size_t offset_of(const Triple& position) const;
  // From a region's first byte to just past its last.
  size_t span_of(const Triple& region) const;
};

// Whether two copies of a region that start `distance` bytes apart overlap, as the specification
// defines it for clEnqueueCopyBufferRect.
bool overlaps_itself(const Triple& region, Pitches pitches, size_t distance);

// Cuts a region into boxes of at most `most` elements, in the order of their addresses.
void split(const Triple& region, size_t most,
           const std::function<void(const Triple& origin, const Triple& box)>& take);

// Rows of bytes in the program's memory. On the wire they have no gaps.
struct HostRegion {
  char* start = nullptr;
  // Bytes, rows and slices.
  Triple size{};
  Pitches pitches{};

  static HostRegion linear(const void* start, size_t bytes);

  size_t bytes() const { return volume(size); }
  bool may_overlap(const HostRegion& other) const;
  // The offset counts bytes on the wire.
  void gather(size_t offset, char* to, size_t count) const;
  void scatter(size_t offset, const char* from, size_t count) const;
};

}  // namespace clserve
