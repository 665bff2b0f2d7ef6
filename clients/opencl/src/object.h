// What all OpenCL objects share: a handle that the loader can dispatch on, and reference counts.
#pragma once

#include <CL/cl_icd.h>

#include <unordered_map>
#include <utility>

#include "error.h"

namespace clserve {

const cl_icd_dispatch& dispatch_table();

// Every live object, with its kind: the error for an invalid handle of that kind.
inline std::unordered_map<const void*, cl_int>& live_objects() {
  static auto* objects = new std::unordered_map<const void*, cl_int>;
  return *objects;
}

// A reference that the driver itself holds.
template <typename T>
class Ref {
 public:
  Ref() = default;
  explicit Ref(T& object) : object_(&object) { object.driver_references_++; }
  Ref(const Ref& other) : object_(other.object_) {
    if (object_) object_->driver_references_++;
  }
  Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (!object_) return;
    object_->driver_references_--;
    object_->delete_if_unused();
  }

  explicit operator bool() const { return object_; }
  T* operator->() const { return object_; }
  T& operator*() const { return *object_; }

 private:
  T* object_ = nullptr;
};

// T must have no virtual function, since the loader reads the table from a handle's first word.
template <typename T, typename Handle, cl_int invalid>
class Object {
 public:
  Object(const Object&) = delete;

  template <typename... Args>
  static Ref<T> create(Args&&... args) {
    return Ref<T>(*new T(std::forward<Args>(args)...));
  }

  // Null unless the handle is a live T. It may be any bits.
  static T* find(Handle handle) {
    auto found = live_objects().find(handle);
    bool is_live = found != live_objects().end() && found->second == invalid;
    return is_live ? static_cast<T*>(reinterpret_cast<Object*>(handle)) : nullptr;
  }

  static T& from(Handle handle, cl_int otherwise = invalid) {
    T* object = find(handle);
    if (!object) throw Error{otherwise};
    return *object;
  }

  static void retain(Handle handle) { from(handle).program_references_++; }

  static void release(Handle handle) {
    Object& object = from(handle);
    require(object.program_references_ > 0, invalid);
    object.program_references_--;
    object.delete_if_unused();
  }

  Handle handle() { return reinterpret_cast<Handle>(this); }

  // The handle, with a reference that the program must release.
  Handle retained_handle() {
    program_references_++;
    return handle();
  }

  cl_uint program_references() const { return program_references_; }
  cl_uint references() const { return program_references_ + driver_references_; }

 protected:
  Object() { live_objects().emplace(this, invalid); }
  ~Object() { live_objects().erase(this); }

 private:
  friend Ref<T>;

  // Not inlined, since the compiler cannot follow the counts, and would warn of a use after free.
  [[gnu::noinline]] void delete_if_unused() {
    if (references() == 0) delete static_cast<T*>(this);
  }

  const cl_icd_dispatch* dispatch_ = &dispatch_table();
  cl_uint program_references_ = 0;
  cl_uint driver_references_ = 0;
};

}  // namespace clserve
