#include "bindings/fortran/layout.hpp"

#include <ISO_Fortran_binding.h>

#include <cstring>

#include "bindings/fortran/plain_arguments.hpp"

namespace tessera::fortran {

extern "C" {

// In describe.f90. It calls the function below.
void tessera_describe_(void* native_descriptor, Layout* layout);

void tessera_read_descriptor(const CFI_cdesc_t* descriptor, Layout* layout) {
  *layout = layout_of(descriptor);
}

[[gnu::visibility("default")]] void MPI_Sizeof_f08ts(const CFI_cdesc_t* variable, int* size, int* ierror) {
  *size = static_cast<int>(variable->elem_len);
  report(ierror, MPI_SUCCESS);
}
}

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

Layout layout_of(const void* descriptor) {
  const auto& array = *static_cast<const CFI_cdesc_t*>(descriptor);
  Layout layout;
  layout.base = static_cast<char*>(array.base_addr);
  layout.run = static_cast<MPI_Aint>(array.elem_len);
  layout.rank = 0;
  for (int place = 0; place < array.rank; ++place) {
    const CFI_dim_t& dimension = array.dim[place];
    // Empty, or of assumed size and so contiguous.
    if (dimension.extent <= 0 || layout.run == 0) {
      layout.rank = 0;
      break;
    }
    if (layout.rank == 0 && dimension.sm == layout.run) {
      layout.run *= dimension.extent;
    } else if (dimension.extent > 1) {
      layout.dimensions[layout.rank++] = {dimension.extent, dimension.sm};
    }
  }
  return layout;
}

Layout layout_of_native(void* descriptor) {
  Layout layout;
  tessera_describe_(descriptor, &layout);
  return layout;
}

}  // namespace tessera::fortran
