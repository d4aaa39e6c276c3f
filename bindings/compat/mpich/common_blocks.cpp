// The common blocks of MPICH's Fortran interfaces, and the variables of its mpi_f08. A program's own take
// their place.
#include "bindings/fortran/sentinels.hpp"
#include "family.hpp"

using tessera::compat::Status;

// The blocks that hold several sentinels.
struct FirstBlock {
  int bottom;
  int in_place;
  Status status_ignore;
};

struct SecondBlock {
  Status statuses_ignore;
  int errcodes_ignore;
};

struct CharacterBlock {
  char argvs_null;
  char argv_null;
};

#pragma GCC visibility push(default)
extern "C" {
alignas(64) FirstBlock mpipriv1_;
alignas(64) SecondBlock mpipriv2_;
alignas(64) CharacterBlock mpiprivc_;
alignas(64) int mpifcmb5_, mpifcmb9_, mpifcmba_;

alignas(64) int MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;
alignas(64) Status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
int modern_buffer_automatic asm("__mpi_f08_link_constants_MOD_mpi_buffer_automatic");
int modern_errcodes_ignore asm("__mpi_f08_link_constants_MOD_mpi_errcodes_ignore");
int modern_unweighted asm("__mpi_f08_link_constants_MOD_mpi_unweighted");
int modern_weights_empty asm("__mpi_f08_link_constants_MOD_mpi_weights_empty");
char modern_argv_null asm("__mpi_f08_link_constants_MOD_mpi_argv_null");
char modern_argvs_null asm("__mpi_f08_link_constants_MOD_mpi_argvs_null");

Status* MPI_F_STATUS_IGNORE = &mpipriv1_.status_ignore;
Status* MPI_F_STATUSES_IGNORE = &mpipriv2_.statuses_ignore;
Status* MPI_F08_STATUS_IGNORE = &MPIR_F08_MPI_STATUS_IGNORE_OBJ;
Status* MPI_F08_STATUSES_IGNORE = &MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
}
#pragma GCC visibility pop

namespace {

constinit const tessera::fortran::Sentinels modern_sentinels{
    .bottom = &MPIR_F08_MPI_BOTTOM,
    .in_place = &MPIR_F08_MPI_IN_PLACE,
    .buffer_automatic = &modern_buffer_automatic,
    .errcodes_ignore = &modern_errcodes_ignore,
    .unweighted = &modern_unweighted,
    .weights_empty = &modern_weights_empty,
    .argv_null = &modern_argv_null,
    .argvs_null = &modern_argvs_null,
    .status_ignore = &MPIR_F08_MPI_STATUS_IGNORE_OBJ,
    .statuses_ignore = &MPIR_F08_MPI_STATUSES_IGNORE_OBJ};

}  // namespace

constinit const tessera::fortran::Sentinels tessera::fortran::sentinels{
    .bottom = &mpipriv1_.bottom,
    .in_place = &mpipriv1_.in_place,
    .buffer_automatic = &mpifcmba_,
    .errcodes_ignore = &mpipriv2_.errcodes_ignore,
    .unweighted = &mpifcmb5_,
    .weights_empty = &mpifcmb9_,
    .argv_null = &mpiprivc_.argv_null,
    .argvs_null = &mpiprivc_.argvs_null,
    .status_ignore = &mpipriv1_.status_ignore,
    .statuses_ignore = &mpipriv2_.statuses_ignore,
    .a_symbol = "mpipriv1_",
    .other_spelling = &modern_sentinels};
