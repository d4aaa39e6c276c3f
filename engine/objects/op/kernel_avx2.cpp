#include "engine/objects/op/elementwise.hpp"

namespace tessera {

Kernel find_avx2_kernel(Operation operation, Representation representation) {
  return find_vector_kernel<32>(operation, representation);
}

}  // namespace tessera
