// Refuses a process that has loaded another MPI beside Tessera's library, before any of its code runs.
#include "bindings/linkage/mixture.hpp"

namespace tessera {
namespace {

[[gnu::constructor]] void refuse_other_mpis() {
  if (const char* other = compat::find_loaded_mpi())
    compat::refuse_mixture(std::string{"it has loaded both Tessera and "} + other);
}

}  // namespace
}  // namespace tessera
