// The lengths of arrays that depend on a communicator, given as Fortran's integer. An invalid one gives zero.
#pragma once

namespace tessera::fortran {

struct Neighbors {
  int sources = 0;
  int destinations = 0;
};

Neighbors neighbors_of(int comm);
int peers_of(int comm);
bool is_root(int root, int comm);

}  // namespace tessera::fortran
