// Reads the descriptors with which mpi_f08's buffers are passed.
#pragma once

#include "bindings/fortran/layout.hpp"
#include "bindings/fortran/sentinels.hpp"

namespace tessera::fortran {

// From the standard's descriptor, which a BIND(C) procedure gets. The drop-in libraries have no such
// procedure.
Layout layout_of(const void* descriptor);

// From gfortran's own, which any other procedure gets.
Layout layout_of_native(const void* descriptor);

inline Layout respelled(Layout layout) {
  layout.base = respelled(layout.base);
  return layout;
}

// `dimension_at(place)` gives each Layout::Dimension of the array.
template <class DimensionAt>
Layout layout_of_array(void* base, MPI_Aint element_bytes, int rank, DimensionAt dimension_at) {
  Layout layout;
  layout.base = static_cast<char*>(base);
  layout.run = element_bytes;
  layout.rank = 0;
  for (int place = 0; place < rank; ++place) {
    const Layout::Dimension dimension = dimension_at(place);
    // Empty, or of assumed size and so contiguous.
    if (dimension.extent <= 0 || layout.run == 0) {
      layout.rank = 0;
      break;
    }
    if (layout.rank == 0 && dimension.stride == layout.run) {
      layout.run *= dimension.extent;
    } else if (dimension.extent > 1) {
      layout.dimensions[layout.rank++] = dimension;
    }
  }
  return layout;
}

}  // namespace tessera::fortran
