// The symbols that only Open MPI has.
#include "bindings/compat/entry_point.hpp"
#include "bindings/fortran/sentinels.hpp"

using namespace tessera::compat;

constinit ObjectTable tessera::compat::predefined_objects;

namespace {

constinit int lacking = 0;  // Stands for a sentinel that programs cannot name.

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

// The communicator is stored when the request completes, so no stand-in for `shrunk` would last long enough.
int PMPIX_Comm_ishrink(Handle<MPI_Comm> comm, Handle<MPI_Comm>* shrunk, Handle<MPI_Request>* request) {
  const int code = native.MPIX_Comm_ishrink(HandleCodec<MPI_Comm>::to_native(comm),
                                            reinterpret_cast<MPI_Comm*>(const_cast<void**>(shrunk)),
                                            One<HandleCodec<MPI_Request>, Direction::out>{request});
  return ErrorCode::to_foreign(code);
}
TESSERA_WEAK_TWIN(MPIX_Comm_ishrink);

int MPIX_Query_rocm_support() { return 0; }

// An older name of MPI_CXX_LONG_DOUBLE_COMPLEX's object. Programs that only name it can be loaded.
PredefinedObject<512> ompi_mpi_ldblcplex;

// The common blocks of Fortran. A program's own take their place.
alignas(64) int mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_errcodes_ignore_;
alignas(64) int mpi_fortran_unweighted_, mpi_fortran_weights_empty_;
alignas(64) char mpi_fortran_argv_null_, mpi_fortran_argvs_null_;
alignas(64) Status mpi_fortran_status_ignore_, mpi_fortran_statuses_ignore_;

Status* MPI_F_STATUS_IGNORE = &mpi_fortran_status_ignore_;
Status* MPI_F_STATUSES_IGNORE = &mpi_fortran_statuses_ignore_;
}
#pragma GCC visibility pop

constinit const tessera::fortran::Sentinels tessera::fortran::sentinels{
    .bottom = &mpi_fortran_bottom_,
    .in_place = &mpi_fortran_in_place_,
    .buffer_automatic = &lacking,
    .errcodes_ignore = &mpi_fortran_errcodes_ignore_,
    .unweighted = &mpi_fortran_unweighted_,
    .weights_empty = &mpi_fortran_weights_empty_,
    .argv_null = &mpi_fortran_argv_null_,
    .argvs_null = &mpi_fortran_argvs_null_,
    .status_ignore = &mpi_fortran_status_ignore_,
    .statuses_ignore = &mpi_fortran_statuses_ignore_};
