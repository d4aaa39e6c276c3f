// What is peculiar to MPICH's binary interface, which MVAPICH and Intel MPI share. A handle is an int, and
// has its two highest bits set unless it is predefined. Only a file's is a pointer.
#pragma once

#include <string>

#include "bindings/compat/integers.hpp"
#include "bindings/linkage/versions.hpp"

namespace tessera::compat {

template <class Native>
using Handle = std::conditional_t<std::is_same_v<Native, MPI_File>, MPI_File, int>;

template <class Native>
class HandleCodec {
 public:
  using Foreign = int;
  using Own = Native;

  static Native to_native(int handle) {
    if ((handle & made_by_user) == made_by_user)
      return object_at<Native>(number_of(Integers<Native>::handle(handle & ~made_by_user)));
    const PredefinedHandle& entry = foreign::predefined<Native>[places[key_of(handle)]];
    return handle_numbered<Native>(entry.integer == handle ? entry.native : 0);
  }

  static int to_foreign(Native handle) {
    if (number_of(handle) < reserved_handles) return entry_for(handle).integer;
    return Integers<Native>::of(handle) | made_by_user;
  }

  static int to_fortran(int handle) { return handle; }
  static int from_fortran(int value) { return value; }

 private:
  static constexpr int made_by_user = static_cast<int>(0xc0000000);

  // The two highest bits and the lowest byte tell the predefined handles of one kind apart.
  static constexpr unsigned key_of(int handle) {
    return static_cast<unsigned>(handle) >> 30 << 8 | (static_cast<unsigned>(handle) & 0xff);
  }

  static constexpr auto places = [] {
    std::array<std::uint8_t, 1024> by_key{};
    std::uint8_t place = 0;
    for (const PredefinedHandle& entry : foreign::predefined<Native>) by_key[key_of(entry.integer)] = place++;
    return by_key;
  }();
};

template <>
struct HandleCodec<MPI_File> {
  using Foreign = MPI_File;
  using Own = MPI_File;

  static MPI_File to_native(MPI_File file) {
    return file == nullptr ? MPI_FILE_NULL : object_at<MPI_File>(number_of(file));
  }
  static MPI_File to_foreign(MPI_File file) { return file == MPI_FILE_NULL ? nullptr : file; }
  static int to_fortran(MPI_File file) { return file == nullptr ? 0 : Integers<MPI_File>::of(file); }
  static MPI_File from_fortran(int value) { return value == 0 ? nullptr : Integers<MPI_File>::handle(value); }
};

struct Status {
  std::int64_t bytes() const { return std::int64_t{high_and_cancelled >> 1} << 32 | low; }
  bool is_cancelled() const { return (high_and_cancelled & 1) != 0; }

  void set(std::int64_t bytes, bool was_cancelled) {
    low = static_cast<std::uint32_t>(bytes);
    high_and_cancelled = static_cast<std::uint32_t>(bytes >> 32 << 1) | (was_cancelled ? 1 : 0);
  }

  std::uint32_t low;
  std::uint32_t high_and_cancelled;
  int source;
  int tag;
  int error;
};

// Programs tell the binary interface by the first line, and take the version from the end of it.
inline std::string library_version(const char* own) {
  return std::string{"MPICH Version:\t"}.append(mpich_version).append("\nMPICH Device:\t").append(own) + "\n";
}

// Its split types are the standard's.
inline const char* resource_of_split_type(int /*type*/) { return nullptr; }

// MPI_T_PVAR_ALL_HANDLES is a variable, which holds Tessera's own value.
inline MPI_T_pvar_handle to_native_variable(MPI_T_pvar_handle handle) { return handle; }

}  // namespace tessera::compat
