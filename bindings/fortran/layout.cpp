#include "bindings/fortran/layout.hpp"

#include <cstring>

namespace tessera::fortran {
namespace {

enum class Direction { gather, scatter };

// Copies the part that has the first `rank` dimensions and begins at `start`. Returns the end in `packed`.
char* copy(const Layout& layout, int rank, char* start, char* packed, Direction direction) {
  if (rank == 0) {
    const bool gathers = direction == Direction::gather;
    std::memcpy(gathers ? packed : start, gathers ? start : packed, layout.run);
    return packed + layout.run;
  }
  const auto [extent, stride] = layout.dimensions[rank - 1];
  for (MPI_Aint place = 0; place < extent; ++place)
    packed = copy(layout, rank - 1, start + place * stride, packed, direction);
  return packed;
}

}  // namespace

MPI_Aint Layout::bytes() const {
  MPI_Aint total = run;
  for (int place = 0; place < rank; ++place) total *= dimensions[place].extent;
  return total;
}

void Layout::gather(char* packed) const { copy(*this, rank, base, packed, Direction::gather); }
void Layout::scatter(char* packed) const { copy(*this, rank, base, packed, Direction::scatter); }

}  // namespace tessera::fortran
