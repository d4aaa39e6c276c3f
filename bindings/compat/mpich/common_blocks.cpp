// The common blocks of MPICH's Fortran interfaces. A program's own take their place.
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

Status* MPI_F_STATUS_IGNORE = &mpipriv1_.status_ignore;
Status* MPI_F_STATUSES_IGNORE = &mpipriv2_.statuses_ignore;
Status* MPI_F08_STATUS_IGNORE = &mpipriv1_.status_ignore;
Status* MPI_F08_STATUSES_IGNORE = &mpipriv2_.statuses_ignore;
}
#pragma GCC visibility pop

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
    .a_symbol = "mpipriv1_"};
