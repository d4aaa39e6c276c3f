// What the parts of the tool interface, MPI_T, share. All of them are used with the library's lock.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/error.hpp"
#include "core/sync/lock.hpp"

namespace tessera::tool {

// MPI_T has no error handlers and no texts for its errors: the code is all that the user gets.
[[noreturn]] inline void refuse(int code) { throw Error{code, {}}; }

// Takes the lock unless this thread has it. A tool may call from any thread, whatever the thread level is.
class Locked {
 public:
  Locked() : was_held_{library_lock::held()} {
    if (!was_held_) library_lock::acquire();
  }
  ~Locked() {
    if (!was_held_) library_lock::release();
  }
  Locked(const Locked&) = delete;
  Locked& operator=(const Locked&) = delete;

 private:
  bool was_held_;
};

// What variables, events and categories all have.
struct Described {
  std::string name;
  std::string description;
  std::string framework = "mpi";
  std::string component = "base";
};

struct Enumeration {
  std::string name;
  std::vector<std::string> items;  // An item's value is its index.
};

template <class List>
auto& entry_at(const List& list, int index, int error = MPI_T_ERR_INVALID_INDEX) {
  if (index < 0 || index >= std::ssize(list)) refuse(error);
  return list[index];
}

template <class List>
int index_named(const List& list, std::string_view name) {
  for (int index = 0; index < std::ssize(list); ++index)
    if (list[index].name == name) return index;
  refuse(MPI_T_ERR_INVALID_NAME);
}

// Owns the objects behind one kind of handle, and recognises any other value.
template <class T, class Handle, int Refusal = MPI_T_ERR_INVALID_HANDLE>
class Handles {
 public:
  Handle add(T object) {
    auto owned = std::make_shared<T>(std::move(object));
    return objects_.emplace(reinterpret_cast<Handle>(owned.get()), owned).first->first;
  }

  const std::shared_ptr<T>& operator[](Handle handle) const {
    const auto found = objects_.find(handle);
    if (found == objects_.end()) refuse(Refusal);
    return found->second;
  }

  void remove(Handle handle) {
    if (objects_.erase(handle) == 0) refuse(Refusal);
  }
  void clear() { objects_.clear(); }

  auto begin() const { return objects_.begin(); }
  auto end() const { return objects_.end(); }

 private:
  std::map<Handle, std::shared_ptr<T>> objects_;
};

}  // namespace tessera::tool
