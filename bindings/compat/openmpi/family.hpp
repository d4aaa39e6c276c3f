// What is peculiar to Open MPI's binary interface. A handle is a pointer: to a data symbol if it is
// predefined, and otherwise to Tessera's object, with the lowest bit set unless it is a communicator.
#pragma once

#include <bit>
#include <string>

#include "bindings/compat/integers.hpp"
#include "bindings/linkage/versions.hpp"

namespace tessera::compat {

template <class Native>
using Handle = const void*;

// Finds the predefined objects by their addresses, which are known only once the program is loaded. Reading
// an object would be simpler, but an argument that MPI is to ignore may point anywhere.
class ObjectTable {
 public:
  void add(const PredefinedHandle& handle) {
    entries_[place_of(handle.object)] = {handle.object, handle.native};
  }

  // Tessera's number for it, or 0.
  std::uintptr_t find(const void* object) const { return entries_[place_of(object)].native; }

 private:
  static constexpr std::size_t size = 1024;
  static constexpr std::size_t smallest_object = 256;

  struct Entry {
    const void* object;
    std::uintptr_t native;
  };

  std::size_t place_of(const void* object) const {
    std::size_t place = number_of(object) / smallest_object % size;
    while (entries_[place].object != object && entries_[place].object != nullptr) place = (place + 1) % size;
    return place;
  }

  Entry entries_[size] = {};
};

[[gnu::visibility("hidden")]] extern constinit ObjectTable predefined_objects;

template <class Native>
struct HandleCodec {
  using Foreign = const void*;
  using Own = Native;

  // The lowest bit saves a search among the predefined objects. Communicators lack it, since Tessera itself
  // stores the handle that MPIX_Comm_ishrink makes.
  static constexpr std::uintptr_t mark = std::is_same_v<Native, MPI_Comm> ? 0 : 1;

  static Native to_native(Foreign handle) {
    const std::uintptr_t number = number_of(handle);
    if ((number & mark) != 0) return object_at<Native>(number - mark);
    const std::uintptr_t predefined = predefined_objects.find(handle);
    return predefined == 0 && mark == 0 ? object_at<Native>(number) : handle_numbered<Native>(predefined);
  }

  static Foreign to_foreign(Native handle) {
    if (number_of(handle) < reserved_handles) return entry_for(handle).object;
    return reinterpret_cast<const std::byte*>(handle) + mark;
  }

  static int to_fortran(Foreign handle) {
    const Native own = to_native(handle);
    return number_of(own) < reserved_handles ? entry_for(own).integer : Integers<Native>::of(own);
  }

  static Foreign from_fortran(int value) {
    if (value >= static_cast<int>(reserved_handles)) return to_foreign(Integers<Native>::handle(value));
    for (const PredefinedHandle& entry : foreign::predefined<Native>)
      if (entry.integer == value) return entry.object;
    return nullptr;
  }
};

struct Status {
  std::int64_t bytes() const { return std::bit_cast<std::int64_t>(byte_count); }
  bool is_cancelled() const { return cancelled != 0; }

  void set(std::int64_t bytes, bool was_cancelled) {
    byte_count = std::bit_cast<std::array<int, 2>>(bytes);
    cancelled = was_cancelled ? 1 : 0;
  }

  int source;
  int tag;
  int error;
  int cancelled;
  std::array<int, 2> byte_count;  // A size_t, but Fortran aligns a status as an integer.
};

// Programs tell the binary interface by the first words.
inline std::string library_version(const char* own) {
  return std::string{"Open MPI v"}.append(open_mpi_version).append(", package: ").append(own);
}

// The resource that stands for one of the OMPI_COMM_TYPE_ constants; null for any other split type. Tessera
// knows nothing smaller than a core, or larger than a host.
inline const char* resource_of_split_type(int type) {
  constexpr const char* resources[] = {
      nullptr,                                     // MPI_COMM_TYPE_SHARED
      "Core",    "Core",    "Core",     "Core",    // HWTHREAD, CORE, L1CACHE, L2CACHE
      "L3Cache", "Package", "NUMANode",            // L3CACHE, SOCKET, NUMA
      "Machine", "Machine", "Machine",  "Machine"  // BOARD, HOST, CU, CLUSTER
  };
  return type >= 0 && type < std::ssize(resources) ? resources[type] : nullptr;
}

inline MPI_T_pvar_handle to_native_variable(MPI_T_pvar_handle handle) {
  return number_of(handle) == UINTPTR_MAX ? MPI_T_PVAR_ALL_HANDLES : handle;
}

}  // namespace tessera::compat
