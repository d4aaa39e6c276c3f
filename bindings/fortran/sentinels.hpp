// MPI_IN_PLACE and its kin are variables in common blocks, which the bindings know by their addresses.
#pragma once

namespace tessera::fortran {

struct Sentinels {
  void* bottom;
  void* in_place;
  void* buffer_automatic;
  void* errcodes_ignore;
  void* unweighted;
  void* weights_empty;
  void* argv_null;
  void* argvs_null;
  void* status_ignore;
  void* statuses_ignore;
};

// Each drop-in library has its own.
extern constinit const Sentinels sentinels;

}  // namespace tessera::fortran
