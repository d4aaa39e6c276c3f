// Handles as the integers of Fortran: the other MPI's for predefined ones, and Tessera's own for the rest.
#pragma once

#include <array>
#include <type_traits>

#include "facts.hpp"
#include "native.hpp"

namespace tessera::compat {

template <class Native>
struct Integers;

#define TESSERA_INTEGERS_OF(Native, stem)                                          \
  template <>                                                                      \
  struct Integers<Native> {                                                        \
    static int of(Native handle) { return native.MPI_##stem##_toint(handle); }     \
    static Native handle(int value) { return native.MPI_##stem##_fromint(value); } \
  }

TESSERA_INTEGERS_OF(MPI_Comm, Comm);
TESSERA_INTEGERS_OF(MPI_Datatype, Type);
TESSERA_INTEGERS_OF(MPI_Errhandler, Errhandler);
TESSERA_INTEGERS_OF(MPI_File, File);
TESSERA_INTEGERS_OF(MPI_Group, Group);
TESSERA_INTEGERS_OF(MPI_Info, Info);
TESSERA_INTEGERS_OF(MPI_Message, Message);
TESSERA_INTEGERS_OF(MPI_Op, Op);
TESSERA_INTEGERS_OF(MPI_Request, Request);
TESSERA_INTEGERS_OF(MPI_Session, Session);
TESSERA_INTEGERS_OF(MPI_Win, Win);

template <class Native>
std::uintptr_t number_of(Native handle) {
  return reinterpret_cast<std::uintptr_t>(handle);
}

// 0 gives a handle that every call refuses.
template <class Native>
Native handle_numbered(std::uintptr_t number) {
  return reinterpret_cast<Native>(
      number);  // NOLINT(performance-no-int-to-ptr): predefined handles are numbers.
}

// For a handle that stands for one of Tessera's objects by its address. A small number is a predefined handle
// of the standard ABI, which a program for another MPI can have only by mistake.
template <class Native>
Native object_at(std::uintptr_t address) {
  return handle_numbered<Native>(address < reserved_handles ? 0 : address);
}

// The entry for one of Tessera's predefined handles; that of the null handle if the other MPI lacks it.
template <class Native>
const PredefinedHandle& entry_for(Native handle) {
  for (const PredefinedHandle& entry : foreign::predefined<Native>)
    if (entry.native == number_of(handle)) return entry;
  return foreign::predefined<Native>[0];
}

}  // namespace tessera::compat
