// Info objects. Any thread may use its own at any time, even while another is in the library without the
// lock. So their pool has a lock of its own, and other objects keep a copy of the entries, never a reference.
#pragma once

#include <span>

#include "core/base/object.hpp"
#include "info/key_values.hpp"

namespace tessera {

class Info : public Object {
 public:
  static constexpr HandleKind<MPI_Info> handles{0x130, 0x131, MPI_ERR_INFO, "info object", "MPI_INFO_NULL"};

  explicit Info(KeyValues initial = {}) : entries{std::move(initial)} {}

  KeyValues entries;
};

template <>
class Pool<Info> {
 public:
  static Info* create(KeyValues entries = {});
  static void destroy(Info* info) noexcept;
  static bool holds(const void* object);
  static Info* at(std::uint32_t index);
};

// MPI_INFO_ENV needs no instance: it is made and filled when it is first looked up.
template <>
class Predefined<Info> {
 public:
  static Info* find(std::uintptr_t number);
};

inline Ref<Info> make_info(KeyValues entries = {}) { return make<Info>(std::move(entries)); }

// The entries of an optional info argument.
inline KeyValues entries_of(const Info* info) { return info != nullptr ? info->entries : KeyValues{}; }

// Adds what the launcher knows, such as "maxprocs" and "thread_level", to MPI_INFO_ENV.
void add_to_environment(KeyValues entries);

// How the process was started. With no `arguments`, its real command line is used.
KeyValues describe_environment(std::span<char* const> arguments);

}  // namespace tessera
