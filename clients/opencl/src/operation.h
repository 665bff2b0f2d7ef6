// One command on the wire, as docs/context-protocol.md defines them.
#pragma once

#include <CL/cl.h>

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "region.h"

namespace clserve {

// The fields of a JSON object, as text. A tree of JSON values would take longer than a launch.
class Fields {
 public:
  Fields() = default;
  explicit Fields(const char* op) { word("op", op); }

  Fields& number(const char* name, uint64_t value);
  Fields& numbers(const char* name, std::span<const size_t> values);
  Fields& hex(const char* name, const void* bytes, size_t count);
  // Of text that needs no escapes.
  Fields& word(const char* name, std::string_view value);
  Fields& json(const char* name, std::string_view value);

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

enum class Direction { kUpload, kDownload };

// Queued, submitted, started and ended, in nanoseconds of the device's clock.
using Times = std::array<cl_ulong, 4>;

struct Outcome {
  cl_int status = CL_SUCCESS;
  std::optional<Times> times;
};

struct Operation {
  // With none, nothing is sent, and it finishes when those before it have.
  Fields fields;
  // The data that it carries, if any.
  HostRegion host;
  Direction direction = Direction::kUpload;
  // Called under the driver's lock.
  std::function<void(const Outcome&)> on_finished;
  std::unique_ptr<char[]> copy;

  // Copies the data to upload, so that the program can reuse its memory.
  void keep_copy();
};

// Up to this size, a copy is cheaper than waiting for the server.
constexpr size_t kMaxCopiedBytes = 64 << 10;

}  // namespace clserve
