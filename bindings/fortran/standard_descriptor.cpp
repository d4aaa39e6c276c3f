#include <ISO_Fortran_binding.h>

#include "bindings/fortran/descriptors.hpp"
#include "bindings/fortran/plain_arguments.hpp"

namespace tessera::fortran {

Layout layout_of(const void* descriptor) {
  const auto& array = *static_cast<const CFI_cdesc_t*>(descriptor);
  return layout_of_array(array.base_addr, static_cast<MPI_Aint>(array.elem_len), array.rank, [&](int place) {
    return Layout::Dimension{array.dim[place].extent, array.dim[place].sm};
  });
}

extern "C" [[gnu::visibility("default")]] void MPI_Sizeof_f08ts(const CFI_cdesc_t* variable, int* size,
                                                                int* ierror) {
  *size = static_cast<int>(variable->elem_len);
  report(ierror, MPI_SUCCESS);
}

}  // namespace tessera::fortran
