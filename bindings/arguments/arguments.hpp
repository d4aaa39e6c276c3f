// Checks and conversions of the arguments that are common to all chapters. Each takes the parameter's name,
// for its message, and the raw value.
#pragma once

#include <limits>
#include <span>
#include <string_view>

#include "core/base/object.hpp"

namespace tessera {

[[noreturn, gnu::cold]] void reject_null(const char* name);
[[noreturn, gnu::cold]] void reject_negative(const char* name, Count value, int error_class);
[[noreturn, gnu::cold]] void reject_handle(const char* name, const void* handle, std::uintptr_t null,
                                           const char* name_of_null, const char* noun, int error_class);
[[noreturn, gnu::cold]] void reject_freeing_predefined(const char* name, const char* noun, int error_class);

template <class Integer>
Integer checked_not_negative(const char* name, Integer value, int error_class) {
  if (value < 0) reject_negative(name, value, error_class);
  return value;
}

inline Count checked_count(const char* name, Count value) {
  if (value < 0) reject_negative(name, value, MPI_ERR_COUNT);
  return value;
}

inline int checked_length(const char* name, int value) {
  if (value < 0) reject_negative(name, value, MPI_ERR_ARG);
  return value;
}

template <class T>
T& checked_pointer(const char* name, T* pointer) {
  if (pointer == nullptr) reject_null(name);
  return *pointer;
}

// The standard declares `void**` parameters as `void*`, to spare callers a cast.
inline void*& checked_pointer_to_pointer(const char* name, void* pointer) {
  return checked_pointer(name, static_cast<void**>(pointer));
}

inline std::string_view checked_string(const char* name, const char* text) {
  return &checked_pointer(name, text);
}

template <class T>
std::span<T> checked_array(const char* name, T* array, Count length) {
  if (array == nullptr && length > 0) reject_null(name);
  return {array, static_cast<std::size_t>(length)};
}

// Writes as much of `text` as fits `room` bytes with a terminator, and returns the length written.
int copy_string(std::string_view text, char* destination, int room);

// A count for the user: MPI_UNDEFINED where the C type cannot hold it.
template <class Integer>
class OutCount {
 public:
  OutCount(const char* name, Integer* place) : place_{&checked_pointer(name, place)} {}

  OutCount& operator=(Count value) {
    *place_ = std::in_range<Integer>(value) ? static_cast<Integer>(value) : MPI_UNDEFINED;
    return *this;
  }

 private:
  Integer* place_;
};

template <class T>
[[gnu::always_inline]] inline T& checked_object(const char* name, HandleOf<T> handle) {
  constexpr auto kind = T::handles;
  T* object = find_object<T>(handle);
  if (object == nullptr)
    reject_handle(name, handle, kind.null, kind.name_of_null, kind.noun, kind.error_class);
  return *object;
}

template <class T>
[[gnu::always_inline]] inline T* optional_object(const char* name, HandleOf<T> handle) {
  return handle == null_handle<T>() ? nullptr : &checked_object<T>(name, handle);
}

// Where a new handle goes. A null reference becomes the null handle.
template <class T>
class OutHandle {
 public:
  OutHandle(const char* name, HandleOf<T>* place) : place_{&checked_pointer(name, place)} {}

  OutHandle& operator=(Ref<const T> object) {
    *place_ = hand_out(std::move(object));
    return *this;
  }
  OutHandle& operator=(Ref<T> object) { return *this = Ref<const T>{std::move(object)}; }
  OutHandle& operator=(const T& object) { return *this = Ref<const T>{object}; }
  OutHandle& operator=(std::nullptr_t) { return *this = Ref<const T>{}; }

 private:
  HandleOf<T>* place_;
};

// A valid handle that the call may free.
template <class T>
class InOutHandle {
 public:
  InOutHandle(const char* name, HandleOf<T>* place)
      : name_{name}, place_{&checked_pointer(name, place)}, object_{&checked_object<T>(name, *place)} {}

  T& operator*() const { return *object_; }
  T* operator->() const { return object_; }

  void refuse_predefined() const {
    if (object_->is_predefined()) reject_freeing_predefined(name_, T::handles.noun, T::handles.error_class);
  }

  // Nulls the user's handle and returns its reference.
  Ref<T> take() {
    *place_ = null_handle<T>();
    return object_->is_predefined() ? Ref<T>{*object_} : Ref<T>::adopt(object_);
  }

 private:
  const char* name_;
  HandleOf<T>* place_;
  T* object_;
};

}  // namespace tessera
