#include <cstddef>
#include <cstdio>
#include <cstdlib>

#include "bindings/fortran/descriptors.hpp"

namespace tessera::fortran {
namespace {

// Part of the binary interface of libgfortran.so.5, which GCC has had since version 8.
struct NativeDescriptor {
  struct Dimension {
    std::ptrdiff_t stride;  // In spans.
    std::ptrdiff_t lower_bound;
    std::ptrdiff_t upper_bound;
  };

  void* base;
  std::ptrdiff_t offset;
  std::ptrdiff_t element_bytes;
  int version;
  signed char rank;
  signed char type;
  short attribute;
  std::ptrdiff_t span;       // More than an element where a pointer's target is a component, as in a(:)%x.
  Dimension dimensions[15];  // Only `rank` of them exist.
};

[[noreturn, gnu::cold]] void refuse_other_compiler() {
  std::fputs(
      "tessera: the program passes a buffer to mpi_f08 as another compiler than gfortran does. Build it with "
      "gfortran, or run it with its own MPI.\n",
      stderr);
  std::_Exit(PMPI_Abort(MPI_COMM_WORLD, MPI_ERR_BUFFER));
}

}  // namespace

Layout layout_of_native(const void* descriptor) {
  const auto* array = static_cast<const NativeDescriptor*>(descriptor);
  // Intel's compiler calls the same symbols of MPICH. It has flags here, and its sections would seem
  // contiguous.
  if (array->version != 0 && array->type == 0) refuse_other_compiler();
  return layout_of_array(array->base, array->element_bytes, array->rank, [array](int place) {
    const auto [stride, lower_bound, upper_bound] = array->dimensions[place];
    const std::ptrdiff_t span = array->span != 0 ? array->span : array->element_bytes;
    return Layout::Dimension{upper_bound - lower_bound + 1, stride * span};
  });
}

}  // namespace tessera::fortran
