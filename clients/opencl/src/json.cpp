#include "json.h"

#include <charconv>
#include <new>

namespace clserve {

Json Json::parse(std::string_view text) {
  return Json(json_loadb(text.data(), text.size(), JSON_ALLOW_NUL, nullptr));
}

Json Json::of(uint64_t number) { return Json(json_integer(static_cast<json_int_t>(number))); }

Json Json::of(std::string_view text) {
  if (json_t* valid = json_stringn(text.data(), text.size())) return Json(valid);
  std::string utf8;
  for (unsigned char c : text) {
    if (c >= 0x80) utf8 += static_cast<char>(0xC0 | c >> 6);
    utf8 += static_cast<char>(c >= 0x80 ? c & 0xBF : c);
  }
  return Json(json_stringn(utf8.data(), utf8.size()));
}

Json Json::array(const std::vector<Json>& items) {
  Json result(json_array());
  for (const Json& item : items) {
    if (json_array_append(result.value_, item.value_) != 0) throw std::bad_alloc();
  }
  return result;
}

Json Json::object(std::initializer_list<std::pair<const char*, Json>> fields) {
  Json result(json_object());
  for (const auto& [name, value] : fields) result.set(name, value);
  return result;
}

Json Json::operator[](const std::string& field) const {
  return Json(json_incref(json_object_get(value_, field.c_str())));
}

Json Json::at(size_t index) const { return Json(json_incref(json_array_get(value_, index))); }

std::vector<Json> Json::items() const {
  std::vector<Json> result;
  for (size_t i = 0; i < json_array_size(value_); i++) result.push_back(at(i));
  return result;
}

std::vector<std::string> Json::fields() const {
  std::vector<std::string> names;
  for (void* each = json_object_iter(value_); each; each = json_object_iter_next(value_, each)) {
    names.emplace_back(json_object_iter_key(each));
  }
  return names;
}

std::string Json::text() const {
  const char* start = json_string_value(value_);
  return start ? std::string(start, json_string_length(value_)) : "";
}

std::string Json::bytes() const {
  std::string digits = text(), result;
  for (size_t i = 0; i + 1 < digits.size(); i += 2) {
    unsigned char byte = 0;
    std::from_chars(digits.data() + i, digits.data() + i + 2, byte, 16);
    result += static_cast<char>(byte);
  }
  return result;
}

void Json::set(const std::string& field, const Json& value) {
  if (json_object_set(value_, field.c_str(), value.value_) != 0) throw std::bad_alloc();
}

std::string Json::dump() const {
  constexpr size_t flags = JSON_COMPACT | JSON_ENCODE_ANY;
  std::string text(json_dumpb(value_, nullptr, 0, flags), '\0');
  json_dumpb(value_, text.data(), text.size(), flags);
  return text;
}

}  // namespace clserve
