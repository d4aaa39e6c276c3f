// What all MPI objects share: a place in a pool, counted references, and a handle.
//
// A class T derives from Object and has a `static constexpr HandleKind<MPI_X> handles`. It declares
// `is_used_by_all_workers` if threads may count its references at the same time.
#pragma once

#include <tessera/abi.h>

#include <atomic>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "core/base/pool.hpp"
#include "core/base/rank.hpp"

namespace tessera {

using Count = std::int64_t;

// The ABI keeps the numbers below this for predefined handles.
inline constexpr std::uintptr_t reserved_handles = 4096;

template <class CHandle>
struct HandleKind {
  using Handle = CHandle;
  std::uintptr_t null;       // The predefined handles of this kind follow its null handle,
  std::uintptr_t last;       // up to this one.
  int error_class;           // What an invalid handle raises.
  const char* noun;          // "communicator"
  const char* name_of_null;  // "MPI_COMM_NULL"
};

template <class T>
using HandleOf = typename decltype(T::handles)::Handle;

class Object {
 public:
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;

  bool is_predefined() const { return predefined_handle_ != 0; }
  std::uintptr_t predefined_handle() const { return predefined_handle_; }
  std::uint32_t references() const { return references_; }

 protected:
  Object() = default;
  ~Object() = default;

 private:
  template <class>
  friend class Ref;
  template <class>
  friend class Predefined;

  mutable std::uint32_t references_ = 0;
  std::uint32_t predefined_handle_ = 0;
};

// A counted reference. A user's handle counts as one too: see `release` and `adopt`.
template <class T>
class Ref {
 public:
  Ref() = default;
  Ref(std::nullptr_t) {}
  Ref(T& object) : object_{&object} { count_up(); }
  Ref(const Ref& other) : object_{other.object_} {
    if (object_) count_up();
  }
  Ref(Ref&& other) noexcept : object_{other.release()} {}
  template <class Mutable>
  requires std::is_same_v<const Mutable, T> Ref(Ref<Mutable> other) : object_{other.release()} {}

  ~Ref() {
    if (object_ && count_down()) destroy(object_);
  }

  Ref& operator=(Ref other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }

  // Takes over a reference that `release` gave up.
  static Ref adopt(T* object) {
    Ref adopted;
    adopted.object_ = object;
    return adopted;
  }
  T* release() { return std::exchange(object_, nullptr); }

  T* get() const { return object_; }
  T& operator*() const { return *object_; }
  T* operator->() const { return object_; }
  explicit operator bool() const { return object_ != nullptr; }

 private:
  // The predefined objects that workers share last for ever, so nobody need write to their cache lines.
  [[gnu::always_inline]] void count_up() const {
    if constexpr (requires { T::is_used_by_all_workers; }) {
      if (!object_->is_predefined())
        std::atomic_ref{object_->references_}.fetch_add(1, std::memory_order_relaxed);
    } else {
      ++object_->references_;
    }
  }

  // Returns whether this was the last reference.
  [[gnu::always_inline]] bool count_down() const {
    if constexpr (requires { T::is_used_by_all_workers; }) {
      // Pairs with itself, so that the last user sees all that the others have done.
      return !object_->is_predefined() &&
             std::atomic_ref{object_->references_}.fetch_sub(1, std::memory_order_acq_rel) == 1;
    } else {
      return --object_->references_ == 0;
    }
  }

  [[gnu::noinline]] static void destroy(T* object) {
    using Mutable = std::remove_const_t<T>;
    if constexpr (requires { T::postpone_destruction; }) {
      object->references_ = 1;  // The reference that `drop` releases, if the destruction is postponed.
      const auto drop = [](void* waiting) { adopt(static_cast<T*>(waiting)); };
      if (T::postpone_destruction(drop, const_cast<Mutable*>(object))) return;
      object->references_ = 0;
    }
    Pool<Mutable>::destroy(const_cast<Mutable*>(object));
  }

  T* object_ = nullptr;
};

template <class T>
inline constinit Pool<T> process_wide_pool;

template <class T, class... Arguments>
Ref<T> make(Arguments&&... arguments) {
  return *process_wide_pool<T>.create(std::forward<Arguments>(arguments)...);
}

// The objects behind the predefined handles of one kind.
template <class T>
class Predefined {
 public:
  static void define(HandleOf<T> handle, Ref<T> object) {
    const auto number = reinterpret_cast<std::uintptr_t>(handle);
    object->predefined_handle_ = static_cast<std::uint32_t>(number);
    objects[number - T::handles.null] = object.release();
  }

  static void undefine(HandleOf<T> handle) {
    Ref<T>::adopt(
        std::exchange(objects[reinterpret_cast<std::uintptr_t>(handle) - T::handles.null], nullptr));
  }

  static T* find(std::uintptr_t number) {
    const std::uintptr_t place = number - T::handles.null;
    return place < count ? objects[place] : nullptr;
  }

 private:
  static constexpr std::uintptr_t count = T::handles.last - T::handles.null + 1;
  static inline constinit T* objects[count] = {};
};

// What a program passes for MPI_COMM_WORLD if it was compiled with MPICH's mpi.h.
inline constexpr std::uintptr_t world_of_mpich = 0x44000000;

// Finds the object without reading `address`, which may not be mapped.
template <class T>
[[gnu::cold, gnu::noinline]] T* search_pool(std::uintptr_t address) {
  for (std::uint32_t index = 0; index < Pool<T>::capacity(); ++index)
    if (reinterpret_cast<std::uintptr_t>(Pool<T>::at(index)) == address) return Pool<T>::at(index);
  return nullptr;
}

// The object behind a handle, or null if the handle is null, freed or of another kind.
template <class T>
[[gnu::always_inline]] inline T* find_object(HandleOf<T> handle) {
  const auto number = reinterpret_cast<std::uintptr_t>(handle);
  if (number < reserved_handles) return Predefined<T>::find(number);
  if constexpr (std::is_same_v<HandleOf<T>, MPI_Comm>) {
    if (number == world_of_mpich) [[unlikely]]
      return search_pool<T>(number);
  }
  return number % 16 == 0 && Pool<T>::holds(handle) ? reinterpret_cast<T*>(handle) : nullptr;
}

template <class T>
HandleOf<T> null_handle() {
  return reinterpret_cast<HandleOf<T>>(T::handles.null);
}

// Adds no reference.
template <class T>
HandleOf<T> handle_of(const T& object) {
  if (object.is_predefined()) return reinterpret_cast<HandleOf<T>>(object.predefined_handle());
  return reinterpret_cast<HandleOf<T>>(const_cast<T*>(&object));
}

// Gives the reference to the user, who returns it by freeing the handle. Predefined handles hold none.
template <class T>
HandleOf<std::remove_const_t<T>> hand_out(Ref<T> object) {
  if (!object) return null_handle<std::remove_const_t<T>>();
  return object->is_predefined() ? handle_of(*object) : handle_of(*object.release());
}

template <class T>
int handle_to_integer(HandleOf<T> handle) {
  const auto number = reinterpret_cast<std::uintptr_t>(handle);
  if (number < reserved_handles) return static_cast<int>(number);
  return static_cast<int>(reserved_handles + SlotHeader::of(handle).index);
}

// An integer that stands for no object gives a handle that every call refuses.
template <class T>
HandleOf<T> handle_from_integer(int integer) {
  const auto number = static_cast<std::uint32_t>(integer);
  if (number < reserved_handles) return reinterpret_cast<HandleOf<T>>(std::uintptr_t{number});
  return reinterpret_cast<HandleOf<T>>(Pool<T>::at(static_cast<std::uint32_t>(number - reserved_handles)));
}

}  // namespace tessera
