// Fortran's handles are the integers of MPI_Comm_toint and its kin.
#pragma once

#include <mpi.h>

#include <cstdint>

#include "bindings/fortran/bound_markers.hpp"

namespace tessera::fortran {

template <class Handle>
struct Conversions;

#define TESSERA_CONVERSIONS(Handle, Name)                       \
  template <>                                                   \
  struct Conversions<Handle> {                                  \
    static constexpr auto to_integer = PMPI_##Name##_toint;     \
    static constexpr auto from_integer = PMPI_##Name##_fromint; \
  }
TESSERA_CONVERSIONS(MPI_Comm, Comm);
TESSERA_CONVERSIONS(MPI_Errhandler, Errhandler);
TESSERA_CONVERSIONS(MPI_File, File);
TESSERA_CONVERSIONS(MPI_Group, Group);
TESSERA_CONVERSIONS(MPI_Info, Info);
TESSERA_CONVERSIONS(MPI_Message, Message);
TESSERA_CONVERSIONS(MPI_Op, Op);
TESSERA_CONVERSIONS(MPI_Request, Request);
TESSERA_CONVERSIONS(MPI_Session, Session);
TESSERA_CONVERSIONS(MPI_Win, Win);
#undef TESSERA_CONVERSIONS

template <>
struct Conversions<MPI_Datatype> {
  static constexpr auto to_integer = PMPI_Type_toint;
  static constexpr auto from_integer = datatype_from_integer;
};

template <class Handle>
int to_integer(Handle handle) {
  return Conversions<Handle>::to_integer(handle);
}

template <class Handle>
Handle from_integer(int integer) {
#ifdef MPI_ABI_VERSION
  // The standard ABI gives predefined handles the same number in both forms.
  if (integer >= 0 && integer < 4096) return reinterpret_cast<Handle>(static_cast<std::intptr_t>(integer));
#endif
  return Conversions<Handle>::from_integer(integer);
}

enum class Intent { in, out, inout };

// Like the other adapters, it is a temporary in the call, and writes back what changed when the call is over.
template <class Handle>
class HandleVariable {
 public:
  HandleVariable(int* variable, Intent intent)
      : variable_{variable}, before_{intent == Intent::out ? Handle{} : from_integer<Handle>(*variable)} {}
  ~HandleVariable() {
    if (handle_ != before_) *variable_ = to_integer(handle_);
  }
  operator Handle*() { return &handle_; }

 private:
  int* variable_;
  Handle before_;
  Handle handle_ = before_;
};

template <class Handle>
class HandleArray {
 public:
  [[gnu::noinline]] HandleArray(int* variables, int count, Intent intent)
      : variables_{variables}, count_{count < 0 ? 0U : static_cast<unsigned>(count)} {
    if (count_ > few) handles_ = new Handle[2 * std::uint64_t{count_}];
    for (unsigned place = 0; place < count_; ++place)
      handles_[place] = before()[place] =
          intent == Intent::out ? Handle{} : from_integer<Handle>(variables[place]);
  }
  [[gnu::noinline]] ~HandleArray() {
    for (unsigned place = 0; place < count_; ++place)
      if (handles_[place] != before()[place]) variables_[place] = to_integer(handles_[place]);
    if (count_ > few) delete[] handles_;
  }
  HandleArray(const HandleArray&) = delete;
  HandleArray& operator=(const HandleArray&) = delete;

  operator Handle*() { return handles_; }

 private:
  static constexpr unsigned few = 32;  // Up to this many need no allocation.

  Handle* before() { return handles_ + count_; }

  int* variables_;
  unsigned count_;
  Handle room_[2 * few];
  Handle* handles_ = room_;
};

}  // namespace tessera::fortran
