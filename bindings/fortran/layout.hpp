// Where the elements of one of mpi_f08's buffers lie.
#pragma once

#include <mpi.h>

namespace tessera::fortran {

// Runs of adjacent bytes, repeated along each dimension. A contiguous buffer has no dimensions.
struct Layout {
  struct Dimension {
    MPI_Aint extent;
    MPI_Aint stride;  // In bytes.
  };

  char* base;
  MPI_Aint run;
  int rank;
  Dimension dimensions[15];

  MPI_Aint bytes() const;
  void gather(char* packed) const;
  void scatter(char* packed) const;
};

}  // namespace tessera::fortran
