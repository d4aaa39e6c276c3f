// The symbols that only Open MPI has.
#include <atomic>

#include "bindings/compat/entry_point.hpp"

using namespace tessera::compat;

constinit ObjectTable tessera::compat::predefined_objects;

namespace {

template <class... Kinds>
void add_objects_of() {
  const auto add = [](const auto& handles) {
    for (const PredefinedHandle& handle : handles) predefined_objects.add(handle);
  };
  (add(foreign::predefined<Kinds>), ...);
}

[[gnu::constructor]] void find_predefined_objects() {
  add_objects_of<MPI_Comm, MPI_Datatype, MPI_Errhandler, MPI_File, MPI_Group, MPI_Info, MPI_Message, MPI_Op,
                 MPI_Request, MPI_Session, MPI_Win>();
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is part of a name.
#define TESSERA_ATTRIBUTE_FUNCTIONS(prefix)                                                    \
  int OMPI_C_##prefix##_NULL_DELETE_FN(const void*, int, void*, void*) { return MPI_SUCCESS; } \
  int OMPI_C_##prefix##_NULL_COPY_FN(const void*, int, void*, void*, void*, int* keep) {       \
    *keep = 0;                                                                                 \
    return MPI_SUCCESS;                                                                        \
  }                                                                                            \
  int OMPI_C_##prefix##_DUP_FN(const void*, int, void*, void* value, void** copy, int* keep) { \
    *copy = value;                                                                             \
    *keep = 1;                                                                                 \
    return MPI_SUCCESS;                                                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)

#pragma GCC visibility push(default)
extern "C" {

TESSERA_ATTRIBUTE_FUNCTIONS(MPI)
TESSERA_ATTRIBUTE_FUNCTIONS(MPI_COMM)
TESSERA_ATTRIBUTE_FUNCTIONS(MPI_TYPE)
TESSERA_ATTRIBUTE_FUNCTIONS(MPI_WIN)

// The communicator is stored when the request completes, so no translated copy of `shrunk` would last long
// enough.
int PMPIX_Comm_ishrink(Handle<MPI_Comm> comm, Handle<MPI_Comm>* shrunk, Handle<MPI_Request>* request) {
  const int code = native.MPIX_Comm_ishrink(HandleCodec<MPI_Comm>::to_native(comm),
                                            reinterpret_cast<MPI_Comm*>(const_cast<void**>(shrunk)),
                                            One<HandleCodec<MPI_Request>, Direction::out>{request});
  // This stays if no communicator results. A progress thread may be storing one already.
  Handle<MPI_Comm> own_null = MPI_COMM_NULL;
  if (code == MPI_SUCCESS)
    std::atomic_ref{*shrunk}.compare_exchange_strong(own_null,
                                                     HandleCodec<MPI_Comm>::to_foreign(MPI_COMM_NULL));
  return ErrorCode::to_foreign(code);
}
TESSERA_WEAK_TWIN(MPIX_Comm_ishrink);

// An older name of MPI_CXX_LONG_DOUBLE_COMPLEX's object. Programs that only name it can be loaded.
PredefinedObject<512> ompi_mpi_ldblcplex;
}
#pragma GCC visibility pop
