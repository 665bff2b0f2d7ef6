#include "operation.h"

namespace clserve {

Fields& Fields::number(const char* name, uint64_t value) {
  return json(name, std::to_string(value));
}

Fields& Fields::numbers(const char* name, std::span<const size_t> values) {
  json(name, "[");
  for (size_t value : values) text_.append(std::to_string(value)) += ',';
  text_.back() = ']';
  return *this;
}

Fields& Fields::hex(const char* name, const void* bytes, size_t count) {
  json(name, "\"");
  for (unsigned char byte : std::span(static_cast<const unsigned char*>(bytes), count)) {
    text_ += "0123456789abcdef"[byte >> 4];
    text_ += "0123456789abcdef"[byte & 15];
  }
  text_ += '"';
  return *this;
}

Fields& Fields::word(const char* name, std::string_view value) {
  json(name, "\"");
  text_.append(value) += '"';
  return *this;
}

Fields& Fields::json(const char* name, std::string_view value) {
  text_.append(text_.empty() ? "\"" : ",\"").append(name).append("\":").append(value);
  return *this;
}

void Operation::keep_copy() {
  copy.reset(new char[host.bytes()]);
  host.gather(0, copy.get(), host.bytes());
  host = HostRegion::linear(copy.get(), host.bytes());
}

}  // namespace clserve
