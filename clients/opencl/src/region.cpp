#include "region.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "error.h"

namespace clserve {
namespace {

// The largest number that the wire takes.
constexpr size_t kMaxSize = INT64_MAX;

// Calls copy(address, bytes before it, bytes) for each row, or part of one, in the range.
template <typename Copy>
void for_rows(const HostRegion& host, size_t offset, size_t count, Copy copy) {
  for (size_t done = 0; done < count;) {
    size_t row = (offset + done) / host.size[0], x = (offset + done) % host.size[0];
    size_t bytes = std::min(count - done, host.size[0] - x);
    size_t y = row % host.size[1], z = row / host.size[1];
    copy(host.start + z * host.pitches.slice + y * host.pitches.row + x, done, bytes);
    done += bytes;
  }
}

}  // namespace

Triple origin_from(const size_t* values) {
  if (!values) throw Error{CL_INVALID_VALUE};
  return {values[0], values[1], values[2]};
}

Triple region_from(const size_t* values) {
  Triple region = origin_from(values);
  require(region[0] && region[1] && region[2], CL_INVALID_VALUE);
  return region;
}

size_t checked_sum(size_t a, size_t b) {
  require(a <= kMaxSize && b <= kMaxSize - a, CL_INVALID_VALUE);
  return a + b;
}

size_t checked_product(size_t a, size_t b) {
  require(a == 0 || b <= kMaxSize / a, CL_INVALID_VALUE);
  return a * b;
}

size_t Pitches::offset_of(const Triple& position) const {
  size_t in_slice = checked_sum(checked_product(position[1], row), position[0]);
  return checked_sum(checked_product(position[2], slice), in_slice);
}

size_t Pitches::span_of(const Triple& region) const {
  return offset_of({region[0], region[1] - 1, region[2] - 1});
}

bool overlaps_itself(const Triple& region, Pitches pitches, size_t distance) {
  auto fits_in_gaps = [distance](size_t used, size_t pitch) {
    return distance % pitch >= used && distance % pitch + used <= pitch;
  };
  return distance < pitches.span_of(region) && !fits_in_gaps(region[0], pitches.row) &&
         !fits_in_gaps(pitches.span_of({region[0], region[1], 1}), pitches.slice);
}

void split(const Triple& region, size_t most,
           const std::function<void(const Triple& origin, const Triple& box)>& take) {
  if (volume(region) == 0) return;
  Triple step = {most, std::max<size_t>(most / region[0], 1),
                 std::max<size_t>(most / region[0] / region[1], 1)};
  for (size_t z = 0; z < region[2]; z += step[2]) {
    for (size_t y = 0; y < region[1]; y += step[1]) {
      for (size_t x = 0; x < region[0]; x += step[0]) {
        take({x, y, z}, {std::min(step[0], region[0] - x), std::min(step[1], region[1] - y),
                         std::min(step[2], region[2] - z)});
      }
    }
  }
}

HostRegion HostRegion::linear(const void* start, size_t bytes) {
  return {static_cast<char*>(const_cast<void*>(start)), {bytes, 1, 1}, {bytes, bytes}};
}

bool HostRegion::may_overlap(const HostRegion& other) const {
  return start < other.start + other.pitches.span_of(other.size) &&
         other.start < start + pitches.span_of(size);
}

void HostRegion::gather(size_t offset, char* to, size_t count) const {
  for_rows(*this, offset, count,
           [to](const char* row, size_t done, size_t n) { std::memcpy(to + done, row, n); });
}

void HostRegion::scatter(size_t offset, const char* from, size_t count) const {
  for_rows(*this, offset, count,
           [from](char* row, size_t done, size_t n) { std::memcpy(row, from + done, n); });
}

}  // namespace clserve
