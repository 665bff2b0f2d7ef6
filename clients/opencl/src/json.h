// JSON values, through Jansson.
#pragma once

#include <jansson.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace clserve {

// A value, or nothing. Reading what is not there gives nothing, 0 or "".
class Json {
 public:
  Json() = default;
  Json(const Json& other) : value_(json_incref(other.value_)) {}
  Json& operator=(Json other) {
    std::swap(value_, other.value_);
    return *this;
  }
  ~Json() { json_decref(value_); }

  // Nothing if the text is not JSON.
  static Json parse(std::string_view text);
  static Json of(uint64_t number);
  // Text that is not UTF-8 is read as Latin-1.
  static Json of(std::string_view text);
  static Json array(const std::vector<Json>& items);
  static Json object(std::initializer_list<std::pair<const char*, Json>> fields);

  explicit operator bool() const { return value_; }
  Json operator[](const std::string& field) const;
  Json at(size_t index) const;
  std::vector<Json> items() const;
  std::vector<std::string> fields() const;
  int64_t number() const { return json_integer_value(value_); }
  std::string text() const;
  // Of a string of hexadecimal digits.
  std::string bytes() const;

  void set(const std::string& field, const Json& value);
  std::string dump() const;

 private:
  explicit Json(json_t* owned) : value_(owned) {}

  json_t* value_ = nullptr;
};

}  // namespace clserve
