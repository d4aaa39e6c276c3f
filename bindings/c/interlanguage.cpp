// MPI_Comm_f2c and its kin as symbols, for configure tests and for languages that read no header. Programs in
// C get the inline functions of api/interlanguage.txt.
#define TESSERA_OMIT_FORTRAN_CONVERSIONS
#define TESSERA_OMIT_NOTE
#include <mpi.h>

#include <cstring>

#include "bindings/linkage/weak_twin.hpp"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.

#define TESSERA_CONVERT_HANDLE(Name, Handle)                                       \
  int PMPI_##Name##_c2f(Handle handle) { return PMPI_##Name##_toint(handle); }     \
  Handle PMPI_##Name##_f2c(int integer) { return PMPI_##Name##_fromint(integer); } \
  TESSERA_WEAK_TWIN(MPI_##Name##_c2f);                                             \
  TESSERA_WEAK_TWIN(MPI_##Name##_f2c)

#define TESSERA_CONVERT_STATUS(way)                                                   \
  int PMPI_Status_##way(const void* from, void* to) { return copy_status(from, to); } \
  TESSERA_WEAK_TWIN(MPI_Status_##way)
// NOLINTEND(bugprone-macro-parentheses)

namespace {

// A status has the same bytes in every language.
int copy_status(const void* from, void* to) {
  if (from == nullptr || to == nullptr) return MPI_ERR_ARG;
  std::memmove(to, from, sizeof(MPI_Status));
  return MPI_SUCCESS;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

TESSERA_CONVERT_HANDLE(Comm, MPI_Comm);
TESSERA_CONVERT_HANDLE(Errhandler, MPI_Errhandler);
TESSERA_CONVERT_HANDLE(File, MPI_File);
TESSERA_CONVERT_HANDLE(Group, MPI_Group);
TESSERA_CONVERT_HANDLE(Info, MPI_Info);
TESSERA_CONVERT_HANDLE(Message, MPI_Message);
TESSERA_CONVERT_HANDLE(Op, MPI_Op);
TESSERA_CONVERT_HANDLE(Request, MPI_Request);
TESSERA_CONVERT_HANDLE(Session, MPI_Session);
TESSERA_CONVERT_HANDLE(Type, MPI_Datatype);
TESSERA_CONVERT_HANDLE(Win, MPI_Win);

TESSERA_CONVERT_STATUS(c2f);
TESSERA_CONVERT_STATUS(f2c);
TESSERA_CONVERT_STATUS(c2f08);
TESSERA_CONVERT_STATUS(f082c);
TESSERA_CONVERT_STATUS(f2f08);
TESSERA_CONVERT_STATUS(f082f);

// Fortran's sentinels. They are null in a program without Fortran.
[[gnu::weak]] extern int tessera_status_ignore_[], tessera_statuses_ignore_[];
int* MPI_F_STATUS_IGNORE = tessera_status_ignore_;
int* MPI_F_STATUSES_IGNORE = tessera_statuses_ignore_;
int* MPI_F08_STATUS_IGNORE = tessera_status_ignore_;
int* MPI_F08_STATUSES_IGNORE = tessera_statuses_ignore_;
}
#pragma GCC visibility pop
