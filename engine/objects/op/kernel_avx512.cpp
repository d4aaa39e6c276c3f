#include "engine/objects/op/elementwise.hpp"

namespace tessera {

Kernel find_avx512_kernel(Operation operation, Representation representation) {
  return find_vector_kernel<64>(operation, representation);
}

}  // namespace tessera
