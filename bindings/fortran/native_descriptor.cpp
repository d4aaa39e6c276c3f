#include <cstddef>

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

}  // namespace

Layout layout_of_native(const void* descriptor) {
  const auto* array = static_cast<const NativeDescriptor*>(descriptor);
  return layout_of_array(array->base, array->element_bytes, array->rank, [array](int place) {
    const auto [stride, lower_bound, upper_bound] = array->dimensions[place];
    const std::ptrdiff_t span = array->span != 0 ? array->span : array->element_bytes;
    return Layout::Dimension{upper_bound - lower_bound + 1, stride * span};
  });
}

}  // namespace tessera::fortran
